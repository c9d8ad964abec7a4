"""Published integrations, pinned and unmodified. Each finding here was checked against the package's code."""

import pytest

from tests.support.apps import prepare_app
from tests.support.running import need_postgres, run

pytestmark = pytest.mark.long


def told(ran):
    return [(it["story"], *ran.kinds(it)) for it in ran.findings]


SOME = ("pay", "failed_refund", "dispute_lost", "duplicate", "simultaneous", "reverse", "lost_reply")


@pytest.mark.parametrize("only", [SOME, pytest.param((), marks=pytest.mark.slow)], ids=["some", "all"])
def test_gringotts_ignores_a_failed_refund_and_nothing_else_is_reported(tmp_path, only):
    ran = run(prepare_app("real/gringotts", tmp_path), only=only)
    assert told(ran) == [("failed_refund",)], ran.output
    assert (ran.findings[0]["expected"], ran.findings[0]["actual"], ran.report["unknown"]) == (100, 0, [])


def test_better_auth_restores_access_on_a_stale_update_and_swallows_an_api_error(tmp_path):
    need_postgres()
    app = prepare_app("real/better_auth", tmp_path)
    ran = run(app, only=("cancel_later_then_now", "late"))
    [stale] = [it for it in ran.findings if it["fact"] == "plan"]
    assert [(fault["kind"], fault["on"]) for fault in stale["faults"]] == [("late", "customer.subscription.updated")]
    assert [step["do"] for step in stale["steps"]] == ["signup", "subscribe", "pay", "cancel", "cancel"]
    assert (stale["expected"], stale["actual"], ran.report["unknown"]) == ("none", "basic", [])
    assert told(run(app, only=("subscribe", "error_before"))) == [("subscribe", "rate_limit")]


@pytest.mark.slow
def test_dj_stripe_survives_duplicates_and_reordering_but_not_a_stale_reply(tmp_path):
    need_postgres()
    ran = run(prepare_app("real/dj_stripe", tmp_path), only=("cancel_now", "duplicate", "reverse", "stale_reply"))
    assert (told(ran), ran.report["unknown"]) == ([("cancel_now", "stale_reply")], []), ran.output
