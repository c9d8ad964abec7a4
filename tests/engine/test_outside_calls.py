"""Calls to other services are counted, and are points for faults."""

import pytest

from tests.support.timed_shop import judge, table

LICENCES = table(
    '[outside."licences.example.com"]\n"POST /v1/licences" = { status = 201, json = { ok = true } }\n'
    '[facts.licences]\ncalls = "POST licences.example.com/v1/licences"\nexpect = "payments"'
)
FAULTS = ("outside_error", "outside_lost_reply", "outside_hang", "crash_at_outside_call", "crash_after_outside_call")


@pytest.mark.parametrize("traits", ["provisions,keys", "provisions"])
def test_a_repeat_is_allowed_only_as_far_as_no_key_could_prevent_it(tmp_path, traits):
    ran = judge(tmp_path, traits, "pay", *FAULTS, edits=[LICENCES])
    ran.assert_clean()
    assert {it["name"] for it in ran.report["cells"]} == set(FAULTS)


@pytest.mark.parametrize(
    ("trait", "fault", "licences"),
    [
        ("provisions-each-time", "duplicate", 2),
        ("hides-licence-errors", "outside_error", 0),
        ("new-keys", "outside_lost_reply", 2),
    ],
)
def test_provisioned_twice_or_never_is_a_finding(tmp_path, trait, fault, licences):
    (finding,) = judge(tmp_path, f"provisions,{trait}", "pay", fault, edits=[LICENCES]).findings
    assert (finding["fact"], finding["actual"]) == ("licences", licences)


@pytest.mark.parametrize("trait", ["provisions", "tells-chat"])
def test_a_call_that_nothing_answers_is_unknown_and_comes_with_the_lines_to_paste(tmp_path, trait):
    ran = judge(tmp_path, trait, "pay", "duplicate", edits=[("seconds = 1", "seconds = 0.3")])
    assert (ran.status, ran.findings) == (3, []) and '.example.com"]\n' in "".join(ran.report["notes"])


def test_such_a_call_hides_no_finding(tmp_path):
    assert judge(tmp_path, "tells-chat,counts-each-run", "pay", "duplicate").status == 1
