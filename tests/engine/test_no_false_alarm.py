"""Correct apps of unusual design get a pass or an unknown, and never a finding."""

import pytest

from faultlab.engine.outcome import STORY
from faultlab.engine.plan import Plan
from faultlab.stories import STORIES
from tests.support.apps import prepare_app
from tests.support.running import built_witness, run
from tests.support.trait_shop import BUY, PACKS, SUBSCRIPTIONS, cells, judge

JOB = (
    (f"[steps]\n{BUY}", '[job]\nrun = "python app.py bill"'),
    (PACKS, '[facts.billed]\nsql = "select count(*) from bills where paid"\nexpect = "2"\n'),
)
RECONCILE = [("[app]\n", '[app]\nreconcile = "python app.py reconcile"\n')]


def assert_unknown(ran, words):
    assert (ran.status, ran.findings) == (3, []), ran.output
    assert words in ran.report["unknown"][0]["why"]


@pytest.mark.long
def test_a_job_may_charge_two_customers_the_same_amount_but_not_one_of_them_twice(tmp_path):
    judge(tmp_path, "bills", "crash_after_call", edits=JOB).assert_clean()
    ran = judge(tmp_path, "bills,bills-again", "crash_after_call", edits=JOB)
    assert [(it["rule"], it["expected"], it["actual"]) for it in ran.findings] == [("once", 1, 2)], ran.output


@pytest.mark.long
def test_a_job_may_leave_its_work_to_a_worker_that_backs_off(tmp_path):
    app, only = prepare_app("apps/queued_job", tmp_path), ["job", "lost_reply"]
    ran = run(app, only=only)
    ran.assert_clean()
    assert ran.report["scores"]["idempotence"] == 1
    ran = run(app, "--env", "KEYLESS=1", only=only)
    assert {(it["expected"], it["actual"]) for it in ran.findings} == {(1, 2)}, ran.output


def test_one_call_in_an_old_version_does_not_change_the_events(tmp_path):
    judge(tmp_path, "pins-one-call", "pay", "no_return").assert_clean()


@pytest.mark.parametrize("traits", ["batches", "batches,fulfils-on-return"])
def test_a_batch_that_takes_longer_than_the_deadline_is_waited_for(tmp_path, traits):
    ran = judge(tmp_path, traits, "pay", "no_return", late=1.7)
    ran.assert_clean()
    assert cells(ran) == {"no_return": "pass"} and "Provisional" not in ran.output


def test_a_rate_limiter_on_the_webhook_gives_an_unknown_that_names_it(tmp_path):
    assert_unknown(judge(tmp_path, "limits-events", "two_purchases", "no_return"), "429")


def test_the_customer_waits_out_a_short_rate_limit(tmp_path):
    judge(tmp_path, "limits-checkouts", "two_purchases", "no_return").assert_clean()


def test_access_that_ends_at_a_story_time_some_seconds_ahead_is_no_finding(tmp_path):
    judge(tmp_path, "", "cancel_later_then_now", "no_signature", edits=SUBSCRIPTIONS).assert_clean()


@pytest.mark.long
def test_access_that_ends_by_date_passes_but_access_that_never_ends_is_a_finding(tmp_path):
    judge(tmp_path, "", "cancel_at_period_end", "no_signature", edits=SUBSCRIPTIONS).assert_clean()
    ran = judge(tmp_path, "never-expires", "cancel_at_period_end", "no_signature", edits=SUBSCRIPTIONS)
    assert [(it["story"], it["actual"]) for it in ran.findings] == [("cancel_at_period_end", True)], ran.output


@pytest.mark.parametrize("traits", ["", "reconciles-old-rows"])
def test_a_reconcile_job_that_leaves_new_orders_alone_is_run_when_they_are_old(tmp_path, traits):
    judge(tmp_path, traits, "pay", "lost_webhook", edits=RECONCILE).assert_clean()


def test_access_by_date_is_unknown_where_the_clock_cannot_be_moved(tmp_path, monkeypatch):
    monkeypatch.setenv("FAULTLAB_CLOCK_LIBRARY", "off")
    no_shim = ('"python app.py serve"', '"python -E app.py serve"')
    ran = judge(tmp_path, "", "cancel_at_period_end", "no_signature", edits=(*SUBSCRIPTIONS, no_shim))
    assert_unknown(ran, "goes by the date. faultlab cannot move the app's clock")


def test_a_reconcile_job_that_repairs_no_order_however_old_is_a_finding(tmp_path):
    ran = judge(tmp_path, "reconciles-nothing", "pay", "lost_webhook", edits=RECONCILE)
    assert [ran.kinds(it) for it in ran.findings] == [["lost_webhook"]], ran.output


async def test_the_first_request_that_hangs_ends_a_trial_with_no_fault(tmp_path):
    async with built_witness(tmp_path, QUIRK="hangs-on-refunds") as (pool, copy):
        copy.timeout = 1
        outcome = await pool.run(Plan(STORIES["full_refund"].steps), STORY)
    assert "gets no answer in 1 s" in outcome.verdict.breaches[0].text
    assert [it.status for it in outcome.history if it.entry == "delivered" and it.step == "refund"] == [None]
