"""Profiles that members choose to show to each other."""

from flask import Blueprint, request

from hub import db, web
from hub.db import Row
from hub.errors import Refused
from hub.web import Json

routes = Blueprint("directory", __name__)

MOST_SKILLS = 8
LONGEST_SKILL = 30

_PROFILES = "select id, name, company, about, website from profiles join members on members.id = member_id"


def _view(profile: Row) -> Json:
    skills = db.rows("select skill from skills where member_id = ? order by skill", profile["id"])
    return profile | {"skills": [it["skill"] for it in skills]}


def _sent_skills() -> set[str]:
    sent = web.body().get("skills", [])
    if not isinstance(sent, list) or not all(isinstance(it, str) and 0 < len(it) <= LONGEST_SKILL for it in sent):
        raise Refused(f"skills must be a list of words of up to {LONGEST_SKILL} characters.")
    skills = {it.strip().lower() for it in sent}
    if len(skills) > MOST_SKILLS:
        raise Refused(f"A profile has at most {MOST_SKILLS} skills.")
    return skills


@routes.put("/me/profile")
def publish() -> Json:
    member = web.member()
    about, website, skills = web.text("about", 1000), web.line("website", 200, default=""), _sent_skills()
    if website and not website.startswith("https://"):
        raise Refused("website must begin with https://.")
    with db.transaction():
        db.upsert("profiles", "member_id", member_id=member["id"], about=about, website=website)
        db.execute("delete from skills where member_id = ?", member["id"])
        for skill in skills:
            db.insert("skills", member_id=member["id"], skill=skill)
    return _view(db.one("profile", f"{_PROFILES} where id = ?", member["id"]))


@routes.delete("/me/profile")
def hide() -> Json:
    member = web.member()
    with db.transaction():
        db.execute("delete from skills where member_id = ?", member["id"])
        db.execute("delete from profiles where member_id = ?", member["id"])
    return {}


@routes.get("/directory")
def search() -> Json:
    web.member()
    words = request.args.get("q", "").lower().split()
    found = []
    for profile in map(_view, db.rows(f"{_PROFILES} order by name")):
        text = " ".join([profile["name"], profile["company"], profile["about"], *profile["skills"]]).lower()
        if all(word in text for word in words):
            found.append(profile)
    return {"profiles": found}


@routes.get("/directory/skills")
def popular_skills() -> Json:
    web.member()
    query = "select skill, count(*) as members from skills group by skill order by members desc, skill limit 50"
    return {"skills": db.rows(query)}
