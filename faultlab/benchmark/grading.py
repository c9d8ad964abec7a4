"""Grades an app in an environment: the task checks for build, then the sweep for the rest."""

import asyncio
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Collection, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from pathlib import Path

from faultlab import environments, manifest
from faultlab.benchmark import untried
from faultlab.benchmark.installing import link_dependencies
from faultlab.benchmark.results import MAIN, Check, Grade
from faultlab.engine import Run
from faultlab.engine.options import Options
from faultlab.engine.results import Report
from faultlab.errors import UsageError

Change = Callable[[manifest.Manifest], manifest.Manifest]

_CHECKS_SECONDS = 3600
_SETTINGS = """[pytest]
addopts = -q --import-mode=importlib -p no:cacheprovider
pythonpath = task/checks
"""
# With this process's import path, or another faultlab might do the checking. PYTHONPATH would reach the app too.
_PYTEST = "import sys; sys.path[:] = {path!r}; import pytest; sys.exit(pytest.main())"


def exported(name: str, variant: str = environments.SOLUTION) -> AbstractContextManager[Path]:
    return written(name, environments.files_of(name, variant))


@contextmanager
def written(name: str, files: dict[str, bytes]) -> Iterator[Path]:
    """A temporary copy, ready to run."""
    with tempfile.TemporaryDirectory(prefix="faultlab-env-") as temporary:
        environments.write(files, folder := Path(temporary) / name)
        link_dependencies(folder)
        yield folder


def grade(name: str, folder: Path, options: Options, change: Change | None = None, bugs: Collection[str] = ()) -> Grade:
    """`folder` must hold the environment's own manifests. `change` alters them for the sweeps."""
    checks = run_checks(name, folder, environments.checks(name, bugs))
    passed, exercises = [check for check in checks if check.status == "pass"], environments.exercises(name)
    unswept = [it for it in exercises if not any(check.is_of(it) for check in passed)]
    parts = [MAIN, *(it for it in exercises if it not in unswept)] if passed else []
    reports = {part: sweep(name, folder, options, part, change) for part in parts}
    return Grade(checks=checks, reports=reports, unswept=unswept)


def sweep(name: str, folder: Path, options: Options, exercise: str = MAIN, change: Change | None = None) -> Report:
    if exercise != MAIN:
        # A few trials do not repay the start of more copies.
        options = replace(options, only=environments.exercises(name)[exercise], jobs=1)
    loaded = manifest.load(folder / environments.manifest_name(exercise))
    run = Run(change(loaded) if change else loaded, options)
    asyncio.run(run.execute())
    report = run.report()
    if report.scores["build"] != 1:
        return report
    possible = {action for database in run.copy.app.databases for action in database.actions("write")}
    return untried.count_in(report, untried.at_writes(run.selection.faults, possible))


def run_checks(
    name: str, folder: Path, files: dict[str, bytes] | None = None, *, until_failure: bool = False
) -> list[Check]:
    """In a pytest of their own, which reads no setting, plugin or conftest from the app or the caller."""
    env = {key: value for key, value in os.environ.items() if not key.startswith("PYTEST_")}
    with tempfile.TemporaryDirectory(prefix="faultlab-checks-") as temporary:
        checks, results, settings = (Path(temporary) / it for it in ("task", "results", "pytest.ini"))
        environments.write(files or environments.checks(name), checks)
        settings.write_text(_SETTINGS)
        places = [f"--rootdir={checks}", f"--confcutdir={checks}", f"--workspace={folder}", f"--results={results}"]
        places += ["--with-faults"] * (environments.about(name).group == "repair") + ["-x"] * until_failure
        pytest = _PYTEST.format(path=[os.path.abspath(entry) for entry in sys.path])
        try:
            done = subprocess.run(
                [sys.executable, "-Bc", pytest, "-p", "faultlab.benchmark.checks", f"-c{settings}", *places, checks],
                cwd=temporary,
                env=env | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"},
                capture_output=True,
                text=True,
                timeout=_CHECKS_SECONDS,
            )
        except subprocess.TimeoutExpired:
            raise UsageError(f"The task checks of {name} did not end in {_CHECKS_SECONDS} s.") from None
        if done.returncode not in (0, 1) or not results.exists():
            raise UsageError(f"The task checks of {name} could not run:\n{(done.stdout + done.stderr)[-1500:]}")
        return [Check.model_validate_json(line) for line in results.read_text("utf-8").splitlines()]
