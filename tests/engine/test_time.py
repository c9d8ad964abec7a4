"""The app's clock follows the story, and work that is only delayed is given its time."""

import pytest

from tests.support.timed_shop import LOGIN, SUBSCRIPTIONS, judge, setting, table
from tests.support.trait_shop import cells

NIGHTLY = table('[cron.expire]\nrun = "python app.py expire"\nevery = "1d"')
WORKER = setting('worker = "python app.py work"')
DATED = ("renew", "cancel_at_period_end", "long_dunning")


def test_access_by_date_passes_and_nothing_is_repeated_after_stripe_would_have_stopped(tmp_path):
    ran = judge(tmp_path, "", *DATED, "duplicate_later", edits=SUBSCRIPTIONS)
    ran.assert_clean()
    assert cells(ran)["duplicate_later"] == "pass"


@pytest.mark.long
@pytest.mark.parametrize(("trait", "story"), [("four-weeks", "renew"), ("short-grace", "long_dunning")])
def test_a_payer_who_is_locked_out_by_a_date_is_found(tmp_path, trait, story):
    (finding,) = judge(tmp_path, trait, story, "no_return", edits=SUBSCRIPTIONS).findings
    assert (finding["fact"], finding["expected"], finding["faults"]) == ("access", True, [])


@pytest.mark.slow
def test_a_nightly_job_passes_with_faults_in_it(tmp_path):
    ran = judge(tmp_path, "expires-nightly", "renew", "write_fails", edits=(*SUBSCRIPTIONS, NIGHTLY))
    ran.assert_clean()


@pytest.mark.long
def test_a_nightly_job_may_end_access_some_days_after_the_period(tmp_path):
    edits = (*SUBSCRIPTIONS, NIGHTLY, ("seconds = 1", "seconds = 0.3"))
    judge(tmp_path, "expires-nightly,only-expires", "cancel_at_period_end", "no_signature", edits=edits).assert_clean()


@pytest.mark.long
def test_a_nightly_job_that_hits_those_who_renewed_is_found(tmp_path):
    ran = judge(tmp_path, "expires-nightly,forgets-renewals", "renew", "no_return", edits=(*SUBSCRIPTIONS, NIGHTLY))
    (finding,) = ran.findings
    assert finding["fact"] == "access" and "the scheduled job expire runs" in ran.output


def test_a_scheduled_job_that_fails_is_no_pass(tmp_path):
    ran = judge(
        tmp_path, "", "cron_during_purchase", "no_return", edits=[table('[cron.x]\nrun = "exit 4"\nevery = "1h"')]
    )
    assert ran.status == 3 and "cron.x ended with status 4" in ran.output


@pytest.mark.long
def test_an_inbox_that_a_scheduled_job_empties_passes(tmp_path):
    edits = [table('[cron.inbox]\nrun = "python app.py work-once"\nevery = "5m"'), ("seconds = 1", "seconds = 0.3")]
    judge(tmp_path, "queues", "pay", "duplicate", edits=edits).assert_clean()


@pytest.mark.long
@pytest.mark.parametrize("traits", ["short-sessions", "short-sessions,answers-strangers"])
def test_a_session_that_ends_is_unknown_without_a_login_step(tmp_path, traits):
    ran = judge(tmp_path, traits, "renew", "no_return", edits=SUBSCRIPTIONS)
    assert (ran.status, ran.findings) == (3, []) and "Add a login step" in ran.output


@pytest.mark.long
def test_a_login_step_renews_the_session(tmp_path):
    judge(tmp_path, "short-sessions,answers-strangers", "renew", "late", edits=(*SUBSCRIPTIONS, LOGIN)).assert_clean()


def test_a_job_that_waits_out_its_lease_passes(tmp_path):
    ran = judge(tmp_path, "queues", "pay", "crash_at_call", "error_before", edits=[WORKER])
    ran.assert_clean()
    assert cells(ran)["crash_at_call"] == "pass"


@pytest.mark.long
@pytest.mark.parametrize(
    ("trait", "fault", "packs"), [("acknowledges-first", "crash_at_call", 0), ("counts-each-run", "crash_at_commit", 2)]
)
def test_a_job_that_is_lost_or_done_twice_is_found(tmp_path, trait, fault, packs):
    findings = judge(tmp_path, f"queues,{trait}", "pay", fault, edits=[WORKER]).findings
    assert {it["actual"] for it in findings} == {packs}


@pytest.mark.long
@pytest.mark.parametrize(("traits", "status"), [("leases", 0), ("leases,never-lets-go", 1)])
def test_a_claim_that_outlives_a_crash_gets_a_verdict(tmp_path, traits, status):
    ran = judge(tmp_path, traits, "pay", "crash_at_call")
    # Its claim that never ends is stored as infinity, which JSON lacks.
    assert ran.status == status and "could not be read" not in ran.report["suggestion"], ran.output
