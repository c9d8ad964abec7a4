"""Signing up and signing in. Anyone with an account is a member, with or without a membership."""

import hashlib
import secrets

from werkzeug.security import check_password_hash, generate_password_hash

from hub import clock, db, settings
from hub.db import Row
from hub.errors import Conflict, NotSignedIn, Refused

SHORTEST_PASSWORD = 10


def get(member_id: str) -> Row:
    return db.one("member", "select * from members where id = ?", member_id)


def by_customer(customer: str) -> Row:
    return db.one("member", "select * from members where stripe_customer = ?", customer)


def by_token(token: str) -> Row:
    query = "select members.* from members join tokens on member_id = members.id where digest = ?"
    member = db.row(query, _digest(token))
    if member is None:
        raise NotSignedIn("Please sign in.")
    return member


def _digest(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()


def _hashed(password: str) -> str:
    if len(password) < SHORTEST_PASSWORD:
        raise Refused(f"A password needs at least {SHORTEST_PASSWORD} characters.")
    return generate_password_hash(password, settings.PASSWORD_METHOD)


def sign_up(email: str, name: str, password: str) -> Row:
    """Signing up again with the same password is signing in."""
    hashed = _hashed(password)
    db.insert_new("members", id=db.new_id("mem"), email=email, name=name, password=hashed, joined_at=clock.now())
    member = db.one("member", "select * from members where email = ?", email)
    if not check_password_hash(member["password"], password):
        raise Conflict("That address already has an account.")
    return member


def check_password(email: str, password: str) -> Row:
    member = db.row("select * from members where email = ?", email)
    if member is None or not check_password_hash(member["password"], password):
        raise NotSignedIn("The address or the password is wrong.")
    return member


def issue_token(member: Row) -> str:
    token = secrets.token_urlsafe(32)
    db.insert("tokens", digest=_digest(token), member_id=member["id"], created_at=clock.now())
    return token


def revoke_token(token: str) -> None:
    db.execute("delete from tokens where digest = ?", _digest(token))


def change_password(member: Row, old: str, new: str) -> None:
    """Signs the member out everywhere."""
    check_password(member["email"], old)
    hashed = _hashed(new)
    with db.transaction():
        db.update("members", member["id"], password=hashed)
        db.execute("delete from tokens where member_id = ?", member["id"])
