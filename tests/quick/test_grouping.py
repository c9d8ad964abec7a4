from dataclasses import replace
from functools import partial

import pytest

from faultlab import manifest
from faultlab.app.processes.diagnosis import why_no_writes
from faultlab.engine.results import Diagnosis, Location
from faultlab.engine.triage.advice import advice
from faultlab.engine.triage.grouping import Diagnosed, groups
from graders.history import Called, Delivered, Observed, Struck, Wrote
from tests.quick.fake_app import PAID, REFUNDED, FakeApp, fault, plan

GRANT = "app.py:20"


def case(*faults, function="grant", at="pay", **seen):
    outcome = FakeApp(lambda _, step: step.name == at).play(plan("full_refund", *faults))
    return Diagnosed(outcome, Diagnosis(code=(Location("app.py", 20, function),), **seen))


def test_a_race_and_a_plain_repeat_of_one_write_are_two_causes_and_two_races_are_one():
    twice = {"changed": {GRANT: "again"}}
    cases = {
        "late": case(fault("late", "pay", PAID), **twice),
        "race": case(fault("return_race", "pay", PAID), **twice),
        "held": case(fault("slow_return", "pay", "write"), function="other", **twice),
    }
    assert groups(cases) == [["late"], ["race", "held"]]


def test_work_lost_in_a_step_with_no_return_page_is_not_that_pages_fault():
    lost = {"changed": {GRANT: "missing"}}
    cases = {
        "closed tab": case(fault("no_return"), **lost),
        "on the page": case(fault("rate_limit", "pay", "GET /v1/x"), function="thanks", new_lines=("a:1",), **lost),
        "webhook": case(fault("write_fails", "refund", "credits"), at="refund", new_lines=("b:2",), **lost),
    }
    assert groups(cases) == [["closed tab", "on the page"], ["webhook"]]


@pytest.mark.parametrize(
    ("function", "seen", "count"), [("grant", {}, 1), ("sign_up", {}, 2), ("grant", {"changed": {"a:1": "again"}}, 2)]
)
def test_a_crash_that_passed_when_traced_is_a_symptom_only_if_it_fell_in_work_that_is_lost(function, seen, count):
    lost = case(fault("crash_after_reply", "pay", PAID), changed={GRANT: "missing"})
    places = (Location("app.py", 5, "receive"), *lost.diagnosis.code)
    cases = {
        "after the answer": replace(lost, diagnosis=replace(lost.diagnosis, code=places)),
        "in the work": case(fault("crash_at_commit", "refund", "credits"), function=function, at="refund", **seen),
    }
    assert len(groups(cases)) == count


@pytest.mark.parametrize(("changed", "count"), [({}, 1), ({"app.py:90": "again"}, 2)])
def test_a_repeat_whose_trace_shows_no_change_is_grouped_by_its_fault_and_harm(changed, count):
    cases = {
        "compared": case(fault("new_event_id", "pay", PAID), changed={GRANT: "again"}),
        "other": case(fault("new_event_id", "pay", "payment_intent.succeeded"), function="receive", changed=changed),
    }
    assert len(groups(cases)) == count


def test_a_case_that_shares_its_cause_with_two_groups_joins_them():
    def repeat(step, on, *places):
        changed = dict.fromkeys(places, "again")
        return case(fault("duplicate", step, on), at=step, function=places[0], changed=changed)

    cases = {"a": repeat("pay", PAID, "x:1"), "b": repeat("refund", REFUNDED, "y:1")}
    assert groups(cases) == [["a"], ["b"]]
    assert groups(cases | {"c": repeat("pay", PAID, "x:1", "y:1")}) == [["a", "b", "c"]]


@pytest.mark.parametrize(
    ("is_redone", "said"), [(True, "Events come in any order"), (False, "did not finish its work")]
)
def test_advice_after_a_retry_follows_whether_the_retry_did_the_work(is_redone, said):
    def write(nth):
        return Wrote("pay", "write", "credits", nth, PAID)

    first, second = (partial(Delivered, "pay", PAID, it) for it in ("evt_1", "evt_2"))
    failed = FakeApp(lambda _, step: -(step.name == "pay")).play(plan("pay", fault("write_fails", "pay", "credits")))
    history = (write(1), Struck(0, ""), first(500), write(2), second(200), *[write(3)] * is_redone, first(200))
    assert said in advice(replace(failed, history=(*history, failed.history[-1])), Diagnosis())


@pytest.mark.parametrize(
    ("step", "error", "said"),
    [
        ("pay", 1, "done again on the retry"),
        ("refund", -1, "done again on the retry"),
        ("pay", -1, "did not finish its work"),
        ("refund", 1, "did not finish its work"),
        ("refund", 2, None),
    ],
)
def test_with_no_write_seen_advice_follows_how_far_the_fact_went(step, error, said):
    route, event = "GET /v1/x", {"pay": PAID, "refund": REFUNDED}[step]
    app = FakeApp(lambda _, it: error * (it.name == step))
    failed = app.play(plan("full_refund", fault("rate_limit", step, route)))
    *earlier, last = (it for it in failed.history if isinstance(it, Observed))
    sent = partial(Delivered, step, event, "evt_1")
    retried = (Struck(0, ""), Called(step, route, 1, 429, event), sent(500), Called(step, route, 2, 200, event))
    fix = advice(replace(failed, history=(*earlier, *retried, sent(200), last)), Diagnosis())
    assert said in fix if said else not fix


@pytest.mark.parametrize(
    ("database", "source", "doubts_the_setting", "names_the_languages"),
    [
        ("sqlite:///shop.db", 'sql = "select 1"', False, True),
        ("sqlite:///shop.db", 'run = "echo 1"', True, True),
        ("postgres", 'run = "echo 1"', True, False),
    ],
)
def test_unseen_writes_are_explained_by_what_is_known(
    tmp_path, database, source, doubts_the_setting, names_the_languages
):
    text = f'[app]\nstart = "php -S 127.0.0.1:{{port}}"\ndatabase = "{database}"\n[facts.credits]\n{source}'
    (tmp_path / "faultlab.toml").write_text(text)
    why = why_no_writes(manifest.load(tmp_path), [])
    assert ("Check that the app uses" in why, "PHP, Ruby, Go or Java" in why) == (
        doubts_the_setting,
        names_the_languages,
    )


@pytest.mark.parametrize(("file", "count"), [("app.py", 1), ("webhook.php", 2)])
def test_the_few_places_that_php_gives_do_not_join_two_failures(file, count):
    seen = Diagnosis(code=(Location(file, 20, "<module>"),))
    faults = {"a": fault("rate_limit", "pay", "GET /v1/x"), "b": fault("write_fails", "pay", "credits")}
    assert len(groups({id: Diagnosed(case(it).outcome, seen) for id, it in faults.items()})) == count
