"""Every solution, on a sample of its sweep, and a sample of the starters and variants. `make soak` runs them whole."""

import os
import subprocess

import pytest

from faultlab import environments
from faultlab.benchmark import measuring
from faultlab.benchmark.grading import exported, run_checks, sweep
from faultlab.engine.options import Options
from tests.support.apps import swept_environments
from tests.support.needs import need
from tests.support.running import COMMAND, need_postgres

pytestmark = pytest.mark.long


def need_programs_of(name):
    solution = environments.files_of(name, "solution")
    if "package.json" in solution:
        need("node", "npm")
    if any(it.endswith(".php") for it in solution):
        need("php")
    if b'"postgres"' in solution["faultlab.toml"]:
        need_postgres()
    if environments.about(name).group == "full-stack":
        need("chromium")


@pytest.mark.parametrize("name", swept_environments())
def test_a_solution_passes_its_checks_every_story_and_each_fault_once(name):
    need_programs_of(name)
    with exported(name) as folder:
        assert {(it.status, it.detail) for it in run_checks(name, folder)} == {("pass", "")}
        report = sweep(name, folder, Options(sample=True, jobs=2))
    assert measuring.complaints(report) == []
    assert report.scores["recovery"] == 1


@pytest.mark.parametrize(
    ("name", "bug"),
    [
        ("box-office-audit", "cancellation-misses-debit"),
        ("cowork-audit", "credits-from-first-line"),
        ("veg-box-audit", "reference-shared-by-customers"),
    ],
)
def test_an_audits_solution_passes_its_task_checks_and_a_bug_fails_its_own(name, bug):
    """The rest takes hours, and is left to `faultlab env check`."""
    need_programs_of(name)
    checks = environments.checks(name, environments.variants(name))
    own = {file: it for file, it in checks.items() if file.endswith(("/support.py", environments.repair_file(bug)))}
    with exported(name) as folder:
        passed = run_checks(name, folder, own | {file: it for file, it in checks.items() if file.startswith("checks/")})
    assert {(it.status, it.detail, it.repair) for it in passed} == {("pass", "", ""), ("pass", "", bug)}
    with exported(name, bug) as folder:
        assert "fail" in {it.status for it in run_checks(name, folder, own)}


@pytest.mark.parametrize(
    ("name", "variant"),
    [("checkout-gym", "starter"), ("checkout-gym", "released-twice")],
)
def test_a_starter_fails_and_a_variant_is_caught(name, variant):
    measured = measuring.measure(name, variant, 1)
    assert (measured.passed, measured.match) == (True, None if variant == "starter" else "declared"), measured.detail


def test_a_starter_that_does_the_task_and_a_variant_with_no_bug_do_not_measure_up(monkeypatch):
    monkeypatch.setattr(measuring, "exported", lambda name, _: exported(name))
    monkeypatch.setattr(
        measuring, "sweep", lambda name, folder, *_: sweep(name, folder, Options(("pay",), sample=True))
    )
    starter, variant = (measuring.measure("checkout-gym", it, 1) for it in ("starter", "released-twice"))
    assert (starter.passed, variant.passed, variant.detail) == (False, False, "not caught")


def test_env_check_resumes_and_names_a_wrong_choice(tmp_path):
    def check(*arguments):
        env = os.environ | {"XDG_CACHE_HOME": str(tmp_path)}
        done = subprocess.run([*COMMAND, "env", "check", *arguments], env=env, capture_output=True, text=True)
        return done.returncode, done.stdout + done.stderr

    first, second = (check("credit-packs", "--variant", "starter") for _ in range(2))
    assert (first[0], "[kept]" in first[1], "undone: 1 of 1" in first[1]) == (0, False, True), first
    assert (second[0], "[kept]" in second[1]) == (0, True), second
    assert check("credit-packs", "--variant", "nope")[0] == 2
    status, text = check("nope")
    assert (status, "credit-packs" in text) == (2, True)
