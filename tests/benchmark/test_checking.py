"""What `faultlab env check` makes of results, with no app run."""

import multiprocessing
import os
import signal
import sys
from contextlib import nullcontext

import pytest

from faultlab import environments
from faultlab.benchmark import grading, measuring
from faultlab.benchmark.journal import Journal
from faultlab.benchmark.measuring import Measured
from faultlab.benchmark.results import Check
from faultlab.cli import checking
from faultlab.engine.results import Finding, Report, Reproduced
from faultlab.errors import UsageError

NAME = "credit-packs"
PASSED = Measured(environment=NAME, variant="starter", passed=True, detail="")


def finding(axis, *kinds, also=()):
    faults = [{"kind": kind, "step": "pay"} for kind in kinds]
    told = {"id": "id", "title": "Title", "story": "pay", "reproduced": Reproduced(failed=2, of=3)}
    return Finding.model_construct(axis=axis, tier="core", faults=faults, also=list(also), **told)


@pytest.fixture
def caught(monkeypatch):
    def measure(bug, *findings):
        report = Report.model_construct(findings=list(findings), scores={"build": 1}, trials=1)
        monkeypatch.setattr(measuring, "exported", lambda *_: nullcontext())
        monkeypatch.setattr(measuring, "run_checks", lambda *_: [Check(name="a", status="pass")])
        monkeypatch.setattr(measuring, "sweep", lambda *_: report)
        return measuring.measure(NAME, bug, 1)

    return measure


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """Stands for the environment's, with a cache of its own."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setattr(environments, "lineage", lambda name: [name])
    monkeypatch.setattr(environments, "folder_of", lambda _: tmp_path / NAME)
    (tmp_path / NAME).mkdir()
    return tmp_path / NAME


@pytest.mark.parametrize(
    ("bug", "found", "match"),
    [
        ("no-dedupe", finding("idempotence", "duplicate", "no_return"), "declared"),
        ("no-dedupe", finding("idempotence", "simultaneous"), "same axis"),
        ("no-dedupe", finding("reconciliation"), "other axis"),
        ("return-page-only", finding("reconciliation", "no_return"), "declared"),
        ("return-page-only", finding("reconciliation", "late", "no_return"), "same axis"),
        ("won-dispute-ignored", finding("reconciliation"), "declared"),
        ("won-dispute-ignored", finding("reconciliation", "late"), "same axis"),
        ("won-dispute-ignored", finding("idempotence"), "other axis"),
        ("retry-path-unguarded", finding("recovery", "write_fails", "duplicate"), "declared"),
        ("retry-path-unguarded", finding("idempotence", "duplicate", "no_return"), "same axis"),
    ],
)
def test_a_finding_is_compared_with_what_the_variant_declares(caught, bug, found, match):
    measured = caught(bug, found)
    assert (measured.passed, measured.match, "NOT AS DECLARED" in measured.detail) == (True, match, match != "declared")


def test_the_closest_finding_is_shown_and_the_summary_names_the_undeclared(caught):
    late = finding("reconciliation", "late", also=["burst"])
    declared, shrunk = caught("no-dedupe", late, finding("idempotence", "duplicate")), caught("sibling-race", late)
    assert declared.detail == "caught by duplicate (idempotence), as declared\nid: Title (2 of 3)"
    assert shrunk.detail.startswith(
        "caught by late (reconciliation), NOT AS DECLARED: burst (idempotence), whose failure shrank to this\n"
    )
    missed = Measured(environment=NAME, variant="check-then-act", passed=False, detail="")
    assert checking._summary([declared, shrunk, missed]).splitlines() == [
        "Variants caught: 2 of 3, covering 2 bug kinds",
        "  As declared: 1",
        "  On another axis: 1 (credit-packs/sibling-race)",
        "Failed: 1 (credit-packs/check-then-act)",
    ]


@pytest.mark.parametrize("app", ['start = "exit 1"', ""], ids=["exits", "usage error"])
def test_a_starter_that_cannot_start_proves_nothing(monkeypatch, tmp_path, app):
    (tmp_path / "faultlab.toml").write_text(f'[app]\n{app}\n[steps]\nbuy = {{ post = "/" }}\n')
    monkeypatch.setattr(measuring, "exported", lambda *_: nullcontext(tmp_path))
    measured = measuring.measure(NAME, "starter", 1)
    assert (measured.passed, measured.detail.splitlines()[0]) == (False, "no check was put to the test")


def test_the_task_checks_import_what_their_caller_does(monkeypatch, tmp_path):
    (tmp_path / "pytest.py").write_text("def main():\n    return 'from the import path of the caller'\n")
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(UsageError, match="from the import path of the caller"):
        grading.run_checks(NAME, tmp_path)


def test_only_a_pass_is_kept_and_only_for_the_same_files_and_packages(folder, tmp_path, monkeypatch):
    Journal([NAME]).keep(PASSED.model_copy(update={"passed": False}))
    assert Journal([NAME]).recall(NAME, "starter") is None
    Journal([NAME]).keep(PASSED)
    (folder / "app.py").touch()
    assert Journal([NAME]).recall(NAME, "starter") is None
    (folder / "app.py").unlink()
    assert Journal([NAME]).recall(NAME, "starter") == PASSED
    (tmp_path / "stripe-99.0.dist-info").mkdir()
    monkeypatch.setattr(sys, "path", [*sys.path, str(tmp_path)])
    assert Journal([NAME]).recall(NAME, "starter") is None


def test_a_result_is_kept_for_neither_version_of_code_that_changed_meanwhile(folder):
    journal = Journal([NAME])
    (folder / "app.py").touch()
    journal.keep(PASSED)
    assert Journal([NAME]).recall(NAME, "starter") is None
    (folder / "app.py").unlink()
    journal.keep(PASSED)
    assert (Journal([NAME]).recall(NAME, "starter"), journal.outdated) == (None, True)


def test_what_is_to_be_repeated_is_not_kept_through_an_interruption(folder, monkeypatch, capsys):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(checking, "_measure_all", interrupt)
    monkeypatch.setattr(signal, "signal", lambda *_: None)
    Journal([NAME]).keep(PASSED)
    assert checking.check([NAME], ["starter"], 1, again=True) == 130
    assert "without --again" in capsys.readouterr().out
    assert Journal([NAME]).recall(NAME, "starter") is None


def test_a_worker_that_is_told_twice_to_stop_finishes_unwinding():
    before = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        checking._stop_only_when_told()
        with pytest.raises(SystemExit):
            signal.raise_signal(signal.SIGTERM)
        signal.raise_signal(signal.SIGTERM)
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def test_an_error_fails_one_app_and_not_the_run(monkeypatch):
    monkeypatch.setattr(checking, "measure", lambda *_: 1 / 0)
    measured = checking._measure((NAME, "starter"), 1)
    assert (measured.passed, "ZeroDivisionError" in measured.detail) == (False, True)


class Fatal:
    """Ends the worker that receives it."""

    def __reduce__(self):
        return os._exit, (1,)


def test_a_lost_worker_ends_the_run():
    before = set(multiprocessing.active_children())
    with pytest.raises(UsageError, match="A worker was killed"):
        list(checking._measure_all([Fatal()], 1))
    assert set(multiprocessing.active_children()) <= before
