"""Correct apps of unusual design get a pass or an unknown, and never a finding."""

import pytest

from faultlab.engine.habits import Habits
from faultlab.engine.plan import Plan
from faultlab.stories import STORIES, steps
from tests.support.running import built_witness
from tests.support.trait_shop import BUY, PACKS, SUBSCRIPTIONS, cells, judge

JOB = (
    (f"[steps]\n{BUY}", '[job]\nrun = "python app.py bill"'),
    (PACKS, '[facts.billed]\nsql = "select count(*) from bills where paid"\nexpect = "2"\n'),
)
RECONCILE = [("[app]\n", '[app]\nreconcile = "python app.py reconcile"\n')]


def assert_unknown(ran, words):
    assert (ran.status, ran.findings) == (3, []), ran.output
    assert words in ran.report["unknown"][0]["why"]


def test_a_job_may_charge_two_customers_the_same_amount_but_not_one_of_them_twice(tmp_path):
    judge(tmp_path, "bills", "crash_after_call", edits=JOB).assert_clean()
    ran = judge(tmp_path, "bills,bills-again", "crash_after_call", edits=JOB)
    assert [(it["rule"], it["expected"], it["actual"]) for it in ran.findings] == [("once", 1, 2)], ran.output


def test_one_call_in_an_old_version_does_not_change_the_events(tmp_path):
    judge(tmp_path, "pins-one-call", "pay", "no_return").assert_clean()


def test_events_take_the_version_of_most_routes_as_the_build_found_it():
    habits = Habits(3)
    habits.note_version("2020-08-27", "POST /v1/products", serving=False)
    assert habits.api_version == "2020-08-27"
    habits.note_version("2023-10-16", "POST /v1/checkout/sessions", serving=True)
    for _ in range(5):
        habits.note_version("2024-06-20", "POST /v1/ephemeral_keys", serving=True)
    habits.built = True
    habits.note_version("2024-06-20", "GET /v1/refunds", serving=True)
    assert habits.api_version == "2023-10-16"


@pytest.mark.parametrize(
    ("version", "hangs"), [("18.5.0", True), ("22.5.9", True), ("22.6.0", False), ("23.0.0", False)]
)
def test_a_cut_reply_is_harsh_only_for_a_node_sdk_that_it_hangs(version, hangs):
    assert Habits(3, sdk=f"Stripe/v1 NodeBindings/{version}").cut_hangs_sdk == hangs


@pytest.mark.parametrize("traits", ["batches", "batches,fulfils-on-return"])
def test_a_batch_that_takes_longer_than_the_deadline_is_waited_for(tmp_path, traits):
    ran = judge(tmp_path, traits, "pay", "no_return", late=1.7)
    ran.assert_clean()
    assert cells(ran) == {"no_return": "pass"}


def test_a_rate_limiter_on_the_webhook_gives_an_unknown_that_names_it(tmp_path):
    assert_unknown(judge(tmp_path, "limits-events", "two_purchases", "no_return"), "429")


def test_the_customer_waits_out_a_short_rate_limit(tmp_path):
    judge(tmp_path, "limits-checkouts", "two_purchases", "no_return").assert_clean()


def test_access_that_ends_by_date_is_unknown_but_access_that_never_ends_is_a_finding(tmp_path):
    assert_unknown(judge(tmp_path, "", "cancel_at_period_end", "no_signature", edits=SUBSCRIPTIONS), "goes by the date")
    ran = judge(tmp_path, "never-expires", "cancel_at_period_end", "no_signature", edits=SUBSCRIPTIONS)
    assert [(it["story"], it["actual"]) for it in ran.findings] == [("cancel_at_period_end", True)], ran.output


@pytest.mark.parametrize(("traits", "why"), [("", "goes by the date"), ("reconciles-old-rows", "recent orders")])
def test_a_reconcile_job_that_leaves_new_orders_alone_is_unknown(tmp_path, traits, why):
    assert_unknown(judge(tmp_path, traits, "pay", "lost_webhook", edits=RECONCILE), why)


def test_a_reconcile_job_that_repairs_no_order_however_old_is_a_finding(tmp_path):
    ran = judge(tmp_path, "reconciles-nothing", "pay", "lost_webhook", edits=RECONCILE)
    assert [ran.kinds(it) for it in ran.findings] == [["lost_webhook"]], ran.output


def test_a_shrunk_plan_keeps_the_name_of_the_story_that_was_played():
    renew, failure = Plan(STORIES["renew"].steps), Plan(STORIES["delayed_failure"].steps)
    assert renew.cut_to(steps("signup", "subscribe", "pay", "renew")).story.name == "renew"
    assert Plan(steps("signup", "subscribe", "pay", "renew")).story.name == "renew"
    assert failure.until("pay").story.name == "delayed_failure"
    assert Plan(STORIES["full_refund"].steps).until("pay").buying_again().story.name == "pay"


async def test_the_first_request_that_hangs_ends_a_trial_with_no_fault(tmp_path, monkeypatch):
    async with built_witness(tmp_path, QUIRK="hangs-on-refunds") as (pool, _):
        monkeypatch.setattr(Habits, "timeout", 1.0)
        outcome = await pool.run(Plan(STORIES["full_refund"].steps), "learn")
    assert "gets no answer in 1 s" in outcome.verdict.breaches[0].text
    assert [it.status for it in outcome.history if it.entry == "delivered" and it.step == "refund"] == [None]
