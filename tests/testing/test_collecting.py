"""Which of a manifest's tests fail, for a given report."""

import pytest

from faultlab.engine import Run
from faultlab.engine.options import Options
from faultlab.engine.outcome import Outcome
from faultlab.engine.plan import Plan
from faultlab.engine.results import Unknown
from faultlab.manifest import load
from faultlab.testing.collecting import problems
from graders.history import Observed
from graders.scoring import AXES, Cell
from tests.report import samples
from tests.support.installs import ROOT

ALL = {"build", *AXES}


def failing(report, chosen=ALL):
    return {name for name in chosen if list(problems(report, name, chosen))}


@pytest.mark.parametrize(
    ("sample", "expected"),
    [
        (samples.passing, set()),
        (samples.tolerated, set()),
        (samples.failing, {"idempotence"}),
        (samples.unjudged, {"idempotence"}),
        (samples.unbuilt, {"build"}),
    ],
)
def test_a_problem_fails_its_own_test(sample, expected):
    assert failing(sample()) == expected


def test_one_cause_fails_each_axis_that_it_breaks():
    report = samples.passing(findings=[samples.finding(also=["late"])], cells=[Cell("recovery", "late", "fail", 1)])
    assert failing(report) == {"idempotence", "recovery"}


def test_a_failed_build_is_seen_though_its_test_is_not_chosen():
    assert failing(samples.unbuilt(), {"recovery"}) == {"recovery"}


def test_an_unknown_with_no_cell_is_seen_though_the_build_is_not_chosen():
    report = samples.passing(unknown=[Unknown(what="background work", why="The twin lacks GET /v1/quotes")])
    assert failing(report) == {"build"}
    assert failing(report, {"idempotence"}) == {"idempotence"}


@pytest.mark.parametrize(("only", "chosen", "expected"), [(("no_return",), {"build"}, set()), ((), ALL, {"build"})])
def test_a_run_with_no_cell_fails_only_when_it_is_whole(only, chosen, expected):
    manifest = load(ROOT / "tests/apps/invoice_job")
    run = Run(manifest, Options(only))
    run.log.add(Outcome(Plan(run.selection.plain[0].steps), (Observed("job", "a"),)), "build")
    run.log.summary.built = run.log.summary.finished = True
    report = run.report()
    assert report.verdict == "unknown"
    assert failing(report, chosen) == expected
