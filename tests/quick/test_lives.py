"""Lives, against an app that exists only as the histories that it would give."""

import asyncio
import re
from itertools import islice

import pytest

from faultlab.engine.living import Lives
from faultlab.engine.outcome import Outcome
from faultlab.engine.plan import Plan
from faultlab.engine.planning.lives.model import plan_of
from faultlab.engine.planning.lives.reach import Reach
from faultlab.engine.planning.selection import Selection
from faultlab.engine.run_log import RunLog, Settings, Summary
from faultlab.engine.triage.ids import finding_id
from faultlab.manifest import TRUTH_NAMES, Fact, Manifest, evaluate
from faultlab.stories import steps
from graders.history import Acted, Delivered, Observed, Reading, Stopped

NOTHING = dict.fromkeys(TRUTH_NAMES, 0) | {"status": "none", "plan": "none"}
SUBSCRIBING = {it: {"post": "/"} for it in ("signup", "subscribe", "cancel", "resume", "change_plan")}
BUYING = {it: {"post": "/"} for it in ("signup", "buy", "refund")}
ENDED = {"status": "canceled", "subscriptions": 0, "cancels": False}
ANY = r"( \S+)*?"
BUGS = {
    "subscribe pay cancel:later change_plan resume": rf"(cancel:later|ask:cancel){ANY} \S*change_plan \S*resume$",
    "subscribe pay cancel subscribe pay renew:declined recover": rf"subscribe{ANY} subscribe{ANY} recover$",
    "subscribe pay renew:declined change_plan recover": "change_plan recover$",
    "subscribe pay change_plan renew change_plan": rf"change_plan{ANY} renew{ANY} \S*change_plan$",
    "buy pay refund_part fail_refund dispute": "refund_part fail_refund dispute$",
}


def after(truth, action, recurring):
    """What a step changes, or None for one that this app does not know."""
    paid = {"invoices_paid": truth["invoices_paid"] + 1, "status": "active", "subscriptions": 1}
    match action.removeprefix("ask:"):
        case "pay" | "clear" | "authenticate":
            return paid | {"plan": "basic"} if recurring else {"payments": truth["payments"] + 1}
        case "renew" | "recover" | "update_card":
            return ENDED if truth["cancels"] and action == "renew" else paid
        case "renew:declined":
            return {"status": "past_due"}
        case "cancel" | "exhaust" | "delete_customer" if action != "ask:cancel":
            return ENDED
        case "cancel" | "cancel:later" | "resume":
            return {"cancels": "cancel" in action}
        case "change_plan":
            return {"plan": "pro" if truth["plan"] == "basic" else "basic"}
        case "refund":
            return {"full_refunds": truth["full_refunds"] + 1}
    known = "signup|buy|subscribe|pay:(declined|delayed|challenged)|remind|pause|unpause|wait.*|bounce|abandon"
    known += "|own:.*|.*refund.*|.*dispute.*"
    return {} if re.fullmatch(known, action) else None


def play(plan, bug="$^", expect="invoices_paid", wrong=99):
    history, truth, told = [], NOTHING, ""
    for step in plan.steps:
        history.append(Acted(step.name, "a", step.action))
        if (changes := after(truth, step.action, plan.flow.name == "subscribe")) is None or step.who != "a":
            return Outcome(plan, (*history, Stopped(step.name, "a", "does not apply")))
        truth, told = truth | changes, f"{told} {step.action}"
        right, fails = evaluate(expect, truth), re.search(bug, told)
        history.append(Delivered(step.name, "event", step.name, 200))
        history.append(Observed(step.name, "a", (Reading("fact", wrong if fails else right, (right,)),), truth))
        if fails:
            break
    return Outcome(plan, tuple(history))


def after_stories(bug="$^", seed=0, app_steps=SUBSCRIBING, skip=(), expect="invoices_paid", **more):
    facts = {"fact": {"sql": "select 1", "expect": expect}}
    manifest = Manifest(path="faultlab.toml", app={}, steps=app_steps, facts=facts, checks={"skip": skip}, **more)
    selection = Selection(manifest)
    log = RunLog(Summary(Settings("faultlab.toml", selection.scope, seed=seed)))
    for story in selection.stories:
        log.add(play(Plan(story.steps), bug, expect), "story")

    async def run(plan):
        return play(plan, bug, expect)

    return Lives.after_stories(manifest, selection, log, run, waits=False)


def findings(lives, most, then=0):
    """`then` is how many more lives to try after the first finding."""

    async def search():
        found, more = [], lives.drawn()
        for drawn in islice(more, most):
            if finding := await lives.live(*drawn):
                found = [finding]
                break
        return found + [it for drawn in islice(more, then) if (it := await lives.live(*drawn))]

    return asyncio.run(search())


def told(plan):
    return " ".join(it.action for it in plan.steps[1:])


def drawn(most=8, **how):
    return [told(plan_of(life)) for _, life in islice(after_stories(**how).drawn(), most)]


@pytest.mark.parametrize("shortest", BUGS)
def test_every_seed_comes_to_the_same_shortest_life(shortest):
    app_steps, ids = BUYING if shortest.startswith("buy") else SUBSCRIBING, set()
    for seed in range(3):
        lives = after_stories(BUGS[shortest], seed, app_steps)
        assert not lives.known, "a fixed story has this life"
        (found,) = findings(lives, 30, then=3)
        plan = found.plan.until(found.verdict.breaches[0].step)
        assert told(plan) == shortest and lives.log.unexamined() == [found]
        ids.add(finding_id(Outcome(plan, found.history)))
    assert len(ids) == 1


def test_the_seed_decides_the_lives_and_none_comes_twice():
    assert (lives := drawn(seed=1)) == drawn(seed=1) != drawn(seed=2)
    assert len(set(lives)) == len(lives)


def test_no_life_has_what_is_skipped():
    assert any(re.search("cancel:later.* renew ", it) for it in drawn(25))
    assert not any(re.search("cancel:later.* renew( |$)", it) for it in drawn(25, skip=("cancel_at_period_end",)))
    assert all(it.split().count("subscribe") == 1 for it in drawn(skip=("resubscribe",)))
    assert all(it.split().count("buy") == 1 for it in drawn(skip=("two_purchases",), app_steps=BUYING))


def test_the_apps_own_steps_are_taken_where_its_stories_take_them():
    app_steps = SUBSCRIBING | {"invite": {"post": "/"}}
    lives = drawn(app_steps=app_steps, stories={"team": ["signup", "subscribe", "pay", "invite"]})
    assert any(re.search("(renew|recover|change_plan) own:invite .+", it) for it in lives)
    assert not any(re.search("( cancel|exhaust|declined) own:invite", it) for it in lives)


def test_what_a_fixed_story_found_is_not_found_again():
    lives = after_stories("exhaust$")
    assert lives.known and not findings(lives, 10) and len(lives.passed) == 10


def test_a_life_that_an_expect_was_not_written_for_is_a_note_and_no_finding():
    lives = after_stories(r"\brefund buy( pay:\S+)? pay$", app_steps=BUYING, expect="payments > 0 and not full_refunds")
    assert not findings(lives, 10) and not lives.log.unexamined()
    assert "signup, buy, pay, refund, buy, pay." in lives.log.summary.notes[0]


@pytest.mark.parametrize(
    ("fact", "life", "wrong", "is_doubted"),
    [
        ({"expect": "100 * (payments - full_refunds)"}, "buy pay refund buy pay", 0, False),
        ({"expect": "payments > full_refunds"}, "buy pay refund buy pay", False, False),
        ({"expect": "'refunded' if full_refunds else 'paid'"}, "buy pay refund buy pay refund", "paid", True),
        ({"expect": "plan if subscriptions else 'free'"}, "subscribe pay change_plan cancel", "pro", False),
        ({"expect": "100 * invoices_paid"}, "subscribe pay change_plan renew", 600, True),
        ({"expect": "100 * invoices_paid"}, "subscribe pay change_plan renew", 100, False),
        ({"expect": "100 * invoices_paid"}, "subscribe pay renew renew", 600, False),
        ({"expect": "'ending' if cancels else status"}, "subscribe pay renew:declined cancel:later", "past_due", True),
        ({"expect": "plan == 'pro'", "mail": "Upgraded"}, "subscribe pay change_plan change_plan", 1, True),
    ],
)
def test_an_expect_is_trusted_only_as_far_as_it_can_have_been_meant(fact, life, wrong, is_doubted):
    def lived(words, bug="$^"):
        return play(Plan(steps("signup", *words.split())), bug, fact["expect"], wrong)

    stories = ("buy pay refund", "buy pay buy pay", "subscribe pay change_plan", "subscribe pay renew cancel:later")
    reach = Reach({"fact": Fact(**fact, sql=None if "mail" in fact else "select 1")}, map(lived, stories))
    assert bool(reach.doubt(lived(life, f"{life}$"))) == is_doubted
