"""A user's own steps, stories, truth values and rules, against a shop that sells credits and metered calls."""

from contextlib import AsyncExitStack
from dataclasses import replace

import pytest

from faultlab import manifest
from faultlab.engine.options import Options
from faultlab.engine.outcome import STORY
from faultlab.engine.plan import Plan
from faultlab.engine.session import Session
from faultlab.testing import App, Fault
from graders.history import Usual
from tests.support.running import edited_app, faultlab, run

BUY = 'buy = { post = "/buy/{user}" }'
METERED = (
    (BUY, f'{BUY}\nsubscribe = {{ post = "/subscribe/{{user}}" }}\nuse = {{ post = "/use/{{user}}/{{purchase}}" }}'),
    ("[truth]", '[facts.until]\nsql = "select until from users where who = :user"\nexpect = "paid_until"\n[truth]'),
)
CLAIMS = (
    *(
        ("[steps]", f'[steps]\n{name} = {{ post = "/{name}/{{user}}/{{purchase}}" }}')
        for name in ("claim", "queue_claim", "claim_soon", "claim_later")
    ),
    ("[stories]", '[stories]\nqueued_claim = ["buy", "pay", "queue_claim"]'),
    ("[stories]", '[stories]\ntwo_claims = ["buy", "pay", "claim_soon", "claim"]'),
    ("[stories]", '[stories]\nslow_claim = ["buy", "pay", "claim_later", "claim"]'),
)
USES = ("subscribe", "pay", "use", "use")


def shop(folder, *edits):
    return edited_app("apps/credit_shop", folder, *edits)


def opened(folder, bugs, *edits):
    path, env = shop(folder, *edits)
    return App(path, env={"PATH": env["PATH"], "BUGS": bugs})


@pytest.fixture(scope="module")
def correct(tmp_path_factory):
    with opened(tmp_path_factory.mktemp("shop"), "", *METERED, *CLAIMS) as app:
        yield app


@pytest.fixture(scope="module")
def buggy(tmp_path_factory):
    with opened(tmp_path_factory.mktemp("shop"), "no_keys,forgets_members", *METERED, *CLAIMS) as app:
        yield app


def test_steps_that_succeed_are_counted_also_when_a_fault_leaves_one_in_doubt(correct):
    faults = [Fault("double_click", "spend"), Fault("write_fails", "spend")]
    assert correct.check("spend_then_refund", faults=faults).facts["credits"] == -60


def test_a_step_that_the_app_carries_out_twice_is_caught(buggy):
    with pytest.raises(AssertionError, match="double click on spend leaves credits at 80, not 140"):
        buggy.check("buy", "pay", "buy", "pay", "spend", faults=[Fault("double_click", "spend")])


def test_a_step_may_charge_the_customer_but_only_once(correct, buggy):
    story, faults = ("buy", "pay", "top_up"), [Fault("double_click", "top_up")]
    assert correct.check(*story, faults=faults).truth["payments"] == 2
    with pytest.raises(AssertionError, match="charged 3 times after asking twice"):
        buggy.check(*story, faults=faults)


@pytest.mark.parametrize("claim", ["claim", "queue_claim"], ids=["in the request", "in the background"])
def test_a_step_that_moves_no_money_excuses_no_second_refund(correct, buggy, claim):
    story, faults = ("buy", "pay", "spend", claim), [Fault("double_click", claim)]
    correct.check(*story, faults=faults)
    with pytest.raises(AssertionError, match="refunded twice after asking once"):
        buggy.check(*story, faults=faults)


def test_a_refund_in_the_background_may_land_while_a_later_step_makes_an_equal_one(correct):
    faults = [Fault("network_hang", "claim")]
    assert correct.check("two_claims", faults=faults).truth["refunds"] == 2


async def test_a_refund_that_a_timer_brings_half_an_hour_later_is_known_to_be_usual(tmp_path):
    path, env = shop(tmp_path, *CLAIMS)
    session = Session(manifest.load(path, {"PATH": env["PATH"]}), Options(("slow_claim",)))
    async with AsyncExitStack() as cleanup:
        assert await (await session.open(cleanup)).build()
        [story] = session.selection.stories
        assert await session.learn_of_movements([await session.pool.run(Plan(story.steps), STORY)]) == []
    assert Usual("refund", in_all=2, added=2) in session.pool.profile.usual_for(story.steps[:-1], "a", "claim")


async def test_a_story_that_fails_when_played_again_teaches_nothing_and_is_named(tmp_path):
    path, env = shop(tmp_path, *CLAIMS)
    session = Session(manifest.load(path, {"PATH": env["PATH"]}), Options(("slow_claim",)))
    async with AsyncExitStack() as cleanup:
        assert await (await session.open(cleanup)).build()
        [story] = session.selection.stories
        played = await session.pool.run(Plan(story.steps), STORY)
        session.pool.profile = replace(session.pool.profile, rules={"unpaid": "payments == 0"})
        notes = await session.learn_of_movements([played])
    assert any("claim did not pass when played again" in it for it in notes)
    assert not session.pool.profile.usual


def test_without_a_purchase_id_each_attempt_may_count(tmp_path):
    with opened(tmp_path, "", *METERED, ("{user}/{purchase}", "{user}")) as app:
        app.check("buy", "pay", "buy", "pay", "spend", faults=[Fault("double_click", "spend")])
        app.check(*USES, faults=[Fault("error_after", "use"), Fault("double_click", "use")])


def test_facts_about_a_team_and_the_app_add_up_only_this_trials_customers(correct):
    correct.check("buy", "pay")
    assert correct.check("team_of_two").facts.items() >= {"credits": 100, "team_packs": 2, "stock": 4998}.items()
    assert correct.check("buy", "pay", "b.buy", "b.pay").facts.items() >= {"team_packs": 1, "stock": 4998}.items()


def test_a_member_who_is_left_out_of_the_team_is_caught(buggy):
    with pytest.raises(AssertionError, match="takes the step join, team_packs is 0 and should be 1"):
        buggy.check("team_of_two")


def test_each_use_is_metered_once(correct, buggy):
    result = correct.check(*USES, faults=[Fault("error_after", "use"), Fault("double_click", "use")])
    assert (result.truth["usage_billed"], result.facts["until"]) == (2, result.truth["paid_until"])
    with pytest.raises(AssertionError, match=r"breaks the rule usage: .* usage_billed = 2, usage_asked = 1"):
        buggy.check(*USES, faults=[Fault("error_after", "use")])


def test_lost_usage_is_caught_and_so_is_a_wrong_fact_about_the_app(tmp_path):
    only_stock = (
        ("credits) from ledger where who = :user", "0) * 0 from ledger"),
        ("100 * (orders - full_refunds)", "0"),
    )
    with opened(
        tmp_path,
        "drops_usage,counts_repeats",
        *METERED,
        *only_stock,
        ("count(*) from ledger join", "min(1, count(*)) from ledger join"),
    ) as app:
        with pytest.raises(AssertionError, match=r"breaks the rule usage: .* usage_billed = 0, usage_asked = 1"):
            app.check(*USES, faults=[Fault("outage", "use")])
        with pytest.raises(AssertionError, match="leaves stock at 4998, not 4999"):
            app.check("buy", "pay", faults=["duplicate"])


def test_a_price_rule_holds_for_free_and_unpaid_orders(correct):
    assert correct.check("buy", "pay:free").truth["amount_discounted"] == 1000
    assert correct.check("buy", "pay:delayed", "bounce").truth["orders"] == 0


def test_an_app_that_takes_tokens(tmp_path):
    with opened(tmp_path, "", (BUY, 'buy = { post = "/charge/{user}/{purchase}/{card_token}" }')) as app:
        assert app.check("buy", "pay:declined", "pay").facts["credits"] == 100


def test_a_rule_broken_in_ones_own_story_is_a_finding_that_replays_and_grades(tmp_path):
    app = shop(tmp_path)
    ran = run(app, "--jobs=1", "--env=BUGS=overspends", only=["spend_then_refund", "no_return"])
    [finding] = ran.findings
    assert (finding["rule"], finding["story"], finding["fact"]) == ("no_debt", "spend_then_refund", None)
    assert finding["title"].endswith(
        "no_debt is broken: credits >= 0 or full_refunds > 0, but credits = -60, full_refunds = 0"
    )
    assert finding["id"] == "no-debt-spend-2ef48a"
    graded = faultlab(app, "grade", next((app[0] / ".faultlab").glob("2*")))
    assert (graded.status, finding["id"] in graded.output, "story spend_then_refund" in graded.output) == (
        1,
        True,
        True,
    )
    assert faultlab(app, "replay", finding["replay"], "--env=BUGS=overspends").status == 1
    assert faultlab(app, "replay", finding["replay"], "--env=BUGS=").status == 0


def test_rules_alone_are_judged(tmp_path):
    app = shop(tmp_path)
    file = app[0] / "faultlab.toml"
    file.write_text(file.read_text().partition("[facts")[0] + '[rules]\nprice = "amount_paid == 1000 * orders"')
    ran = run(app, "--jobs=1", "--env=BUGS=overcharges", only=["pay", "no_return"])
    assert (ran.status, [it["rule"] for it in ran.findings], ran.report["money_only"]) == (1, ["price"], False)


def test_what_cannot_be_worked_out_or_played_is_unknown(tmp_path):
    edits = (
        ("[rules]", '[rules]\nodd = "not refunds or currency < 1"'),
        ("[stories]", '[stories]\nearly = ["buy", "refund"]'),
    )
    ran = run(shop(tmp_path, *edits), "--jobs=1", only=["early", "full_refund", "no_return"])
    why = {it["what"]: it["why"] for it in ran.report["unknown"]}
    assert (ran.status, ran.findings) == (3, [])
    assert "rules.odd" in why["full_refund"]
    assert "its step refund does not apply" in why["early"]
