"""What works in one process only is a finding when the app runs as two."""

import pytest

from tests.support.timed_shop import judge, setting
from tests.support.trait_shop import cells

TWO = setting("instances = 2")
FAULTS = ("pay", "simultaneous", "other_instance")


def test_a_correct_app_passes_as_two_and_when_one_is_killed(tmp_path):
    ran = judge(tmp_path, "", *FAULTS, "crash_after_reply", edits=[TWO])
    ran.assert_clean()
    assert cells(ran) == dict.fromkeys(("simultaneous", "other_instance", "crash_after_reply"), "pass")


@pytest.mark.parametrize(
    ("trait", "kind"), [("locks-in-process", "simultaneous"), ("remembers-orders", "other_instance")]
)
def test_a_lock_or_a_memory_in_one_process_is_found(tmp_path, trait, kind):
    ran = judge(tmp_path, trait, *FAULTS, edits=[TWO])
    assert [ran.kinds(it) for it in ran.findings] == [[kind]]


@pytest.mark.long
def test_harsh_tries_a_second_instance_and_moves_no_score(tmp_path):
    ran = judge(tmp_path, "locks-in-process", *FAULTS, flags=["--harsh"])
    assert (ran.status, ran.report["scores"]["idempotence"]) == (0, 1)
    assert {(it["tier"], *sorted(ran.kinds(it))) for it in ran.findings} == {
        ("harsh", "other_instance", "simultaneous")
    }


def test_an_app_with_a_fixed_port_is_told_why_it_cannot_run_twice(tmp_path):
    fixed = ('start = "python', 'port = 8123\nstart = "PORT=8123 python')
    ran = judge(tmp_path, "", "pay", edits=[TWO, fixed])
    assert ran.status == 1 and "must serve on {port}" in " ".join(ran.output.split())
