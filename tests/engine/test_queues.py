"""Apps on Redis and on real queue libraries, with their usual back-offs and timeouts."""

import pytest

from tests.support.needs import need
from tests.support.running import edited_app, run

QUEUES = ("celery", "rq", "bullmq")
MISTAKES = {
    "acknowledged_early": "crash_at_call",
    "no_retry": "write_fails",
    "enqueued_before_commit": "slow_commit",
    # Celery tries a refused push again by itself, so one failed write would not show this.
    "seen_before_enqueue": "crash_at_commit",
}

pytestmark = pytest.mark.long


def judge(folder, shop, *only, bug=""):
    need("redis-server")
    # Failing trials then end sooner.
    edits = [("[app]", "[app]\nsettle_seconds = 1")] if bug else []
    app = edited_app(f"apps/{shop}_shop", folder, *edits)
    return run(app, *(("--jobs", 1) if only else ()), "--env", f"BUG={bug}", only=only)


def assert_caught(ran, kind, tickets):
    assert ran.status == 1, ran.output
    assert [(it["expected"], it["actual"]) for it in ran.findings] == [(1, tickets)], ran.output
    assert {it["name"]: it["status"] for it in ran.report["cells"]}[kind] == "fail", ran.output


def test_a_correct_app_on_redis_passes_failed_writes_cuts_and_races(tmp_path):
    ran = judge(tmp_path, "redis", "pay", "write_fails", "connection_cut", "simultaneous")
    ran.assert_clean()
    assert ran.report["scores"]["recovery"] == ran.report["scores"]["idempotence"] == 1


@pytest.mark.parametrize(
    ("bug", "kind", "tickets"), [("swallowed", "write_fails", 0), ("check_then_insert", "simultaneous", 2)]
)
def test_a_mistake_in_the_use_of_redis_is_caught(tmp_path, bug, kind, tickets):
    assert_caught(judge(tmp_path, "redis", "pay", kind, bug=bug), kind, tickets)


@pytest.mark.parametrize("queue", ["celery", *(pytest.param(it, marks=pytest.mark.slow) for it in QUEUES[1:])])
def test_a_job_whose_worker_died_is_given_time_to_come_back(tmp_path, queue):
    ran = judge(tmp_path, queue, "pay", "crash_at_call")
    ran.assert_clean()
    assert ran.report["scores"]["recovery"] == 1


@pytest.mark.slow
@pytest.mark.parametrize("bug", MISTAKES)
@pytest.mark.parametrize("queue", QUEUES)
def test_a_mistake_in_the_use_of_a_queue_is_caught(tmp_path, queue, bug):
    assert_caught(judge(tmp_path, queue, "pay", MISTAKES[bug], bug=bug), MISTAKES[bug], 0)


@pytest.mark.slow
@pytest.mark.parametrize("shop", ["redis", *QUEUES])
def test_a_correct_app_passes_the_whole_sweep(tmp_path, shop):
    judge(tmp_path, shop).assert_clean()
