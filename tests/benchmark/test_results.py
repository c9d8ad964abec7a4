import pytest

from faultlab import environments, manifest
from faultlab.app import Action
from faultlab.benchmark import grading, untried
from faultlab.benchmark.results import MAIN, Check, Grade
from faultlab.engine import Selection
from faultlab.engine.options import Options
from faultlab.engine.results import Report, Unknown
from faultlab.faults import FAULTS
from graders.scoring import AXES, Cell

UNSCORED = dict.fromkeys(AXES)


def checks(**statuses):
    return [Check(name=f"{file}/{n}", status=it) for file, of in statuses.items() for n, it in enumerate(of.split())]


def report(build=1, **statuses):
    cells = [Cell(axis, "fault", it, 1) for axis, of in statuses.items() for it in of.split()]
    return Report(
        verdict="pass", scores={"build": build}, trials=1, seconds=0, findings=[], unknown=[], manifest="", cells=cells
    )


def test_what_is_unknown_counts_as_not_passed():
    graded = Grade(checks=checks(a="pass unknown"), reports={MAIN: report(recovery="pass pass fail unknown")})
    assert graded.scores == {**UNSCORED, "build": 0.5, "recovery": 0.5}
    assert graded.exercises == {}


@pytest.mark.parametrize(
    ("cells", "unseen", "recovery"),
    [
        ({"write_fails": "pass", "crash_at_commit": "fail"}, False, 2 / 3),
        ({}, False, 1 / 4),
        ({"write_fails": "unknown"}, True, 1 / 4),
        ({"write_fails": "unknown", "database_busy": "pass", "crash_at_commit": "pass"}, True, 1 / 4),
    ],
)
def test_faults_at_writes_that_were_not_all_seen_count_as_not_passed(cells, unseen, recovery):
    swept = report(recovery="pass")
    swept.cells += [Cell("recovery", name, status, 1) for name, status in cells.items()]
    swept.unknown += [Unknown(what="write_fails", why="")] * unseen
    counted = untried.count_in(swept, untried.at_writes(FAULTS.values(), {Action.FAIL, Action.BUSY}))
    assert Grade(checks=[], reports={MAIN: counted}).scores["recovery"] == recovery
    assert ("held_write" in {it.name for it in counted.cells}) == (recovery == 1 / 4)


def test_an_app_with_no_database_or_a_sweep_with_no_such_fault_loses_nothing():
    swept = report(recovery="pass")
    assert untried.count_in(swept, untried.at_writes(FAULTS.values(), set())) == swept
    assert untried.count_in(swept, untried.at_writes([FAULTS["duplicate"], FAULTS["held_write"]], {*Action})) == swept


@pytest.mark.parametrize("build", [0, None])
def test_a_plainest_story_that_does_not_pass_is_one_more_failed_check(build):
    graded = Grade(checks=checks(a="pass pass pass"), reports={MAIN: report(build)})
    assert graded.scores == {**UNSCORED, "build": 0.75}


def test_an_exercise_is_scored_on_its_own_checks_and_cells_and_the_gym_on_all():
    reports = {
        MAIN: report(idempotence="pass pass"),
        "seat": report(idempotence="pass fail"),
        "seats": report(recovery="pass"),
    }
    graded = Grade(checks=checks(seat="pass fail", seats="pass", tiers="fail"), reports=reports, unswept=["tiers"])
    assert graded.exercises == {
        "seat": {**UNSCORED, "build": 0.5, "idempotence": 0.5},
        "seats": {**UNSCORED, "build": 1, "recovery": 1},
        "tiers": {**UNSCORED, "build": 0},
    }
    assert graded.scores == {**UNSCORED, "build": 0.5, "idempotence": 0.75, "recovery": 1}


@pytest.mark.parametrize(("first", "swept"), [("pass fail", [MAIN, "a"]), ("fail", [])])
def test_only_what_passes_a_check_is_swept_and_every_exercise_is_scored(monkeypatch, tmp_path, first, swept):
    monkeypatch.setattr(environments, "exercises", lambda name: {"a": (), "b": ()})
    monkeypatch.setattr(grading, "run_checks", lambda *_: checks(a=first, b="fail"))
    monkeypatch.setattr(grading, "sweep", lambda *_: report(recovery="pass"))
    graded = grading.grade("billing-gym", tmp_path, Options())
    assert list(graded.reports) == swept
    assert list(graded.exercises) == ["a", "b"]
    assert graded.exercises["b"] == {**UNSCORED, "build": 0}


@pytest.mark.parametrize("name", [name for name in environments.names() if environments.exercises(name)])
def test_each_exercise_has_checks_and_a_manifest_that_its_stories_apply_to(name, tmp_path):
    folder, exercises = environments.export(name, tmp_path, environments.STARTER), environments.exercises(name)
    assert {it for it in environments.checks(name) if "/test_" in it} == {f"checks/test_{it}.py" for it in exercises}
    for exercise, only in exercises.items():
        selection = Selection(manifest.load(folder / environments.manifest_name(exercise)), only)
        assert {it.name for it in selection.stories} | {it.kind for it in selection.faults} == set(only)
