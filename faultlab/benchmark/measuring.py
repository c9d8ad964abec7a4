"""Measures faultlab on an environment: the starter fails, the solution passes, and each variant is caught."""

import time
from pathlib import Path
from typing import Literal, NamedTuple

from pydantic import BaseModel

from faultlab import environments
from faultlab.benchmark.grading import exported, grade, run_checks, sweep, written
from faultlab.benchmark.results import NOT_RUNNING, Check, mended
from faultlab.engine.options import Options
from faultlab.engine.plan import Plan, load_fault
from faultlab.engine.results import Finding, Report
from faultlab.faults import FAULTS
from faultlab.faults.browser.no_return import NoReturn

SEARCH_SECONDS = 60

Match = Literal["declared", "same axis", "other axis"]
"""How the finding that caught a variant compares with the one that the variant declares."""


class Measured(BaseModel):
    environment: str
    variant: str
    passed: bool
    detail: str
    trials: int = 0
    match: Match | None = None
    seconds: float = 0


class _Verdict(NamedTuple):
    passed: bool
    detail: str
    trials: int = 0
    match: Match | None = None


def measure(name: str, variant: str, jobs: int) -> Measured:
    began = time.monotonic()
    is_repair = environments.about(name).group == "repair"
    if variant == environments.STARTER:
        verdict = _starter_needs_repair(name) if is_repair else _starter_fails(name)
    elif variant == environments.SOLUTION:
        verdict = _solution_passes(name, jobs)
    else:
        verdict = _bug_is_caught(name, variant) if is_repair else _variant_is_caught(name, variant)
    return Measured(environment=name, variant=variant, seconds=round(time.monotonic() - began, 1), **verdict._asdict())


def _starter_fails(name: str) -> _Verdict:
    """On every check, so that doing nothing scores 0, and no check is one that cannot fail."""
    with exported(name, environments.STARTER) as folder:
        checks = run_checks(name, folder)
    if down := next((it for it in checks if NOT_RUNNING in it.detail), None):
        return _Verdict(False, f"no check was put to the test\n{down.detail}")
    wrong = [f"{it.name}: {it.status} {it.detail}".strip() for it in checks if it.status != "fail"]
    return _Verdict(not wrong, "\n".join(wrong) or f"fails all {len(checks)} checks")


def _solution_passes(name: str, jobs: int) -> _Verdict:
    with exported(name) as folder:
        graded = grade(name, folder, Options(jobs=jobs), bugs=environments.variants(name))
    wrong = _unmet(graded.checks)
    wrong += [f"{part}: {line}".removeprefix(": ") for part, it in graded.reports.items() for line in complaints(it)]
    detail = "\n".join(wrong) or f"passes all {len(graded.checks)} checks and all {graded.trials} trials"
    return _Verdict(not wrong, detail, graded.trials)


def _variant_is_caught(name: str, bug: str) -> _Verdict:
    """By the default sweep's own trials, with those of the likely fault moved to the front."""
    with exported(name, bug) as folder:
        if unmet := _unmet(run_checks(name, folder)):
            return _Verdict(False, "\n".join(["fails build", *unmet]))
        return _swept(name, folder, environments.variants(name)[bug])


def _starter_needs_repair(name: str) -> _Verdict:
    """An audit's gets every bug at once, so that none can hide behind those that a seed draws with it."""
    bugs = list(environments.variants(name))
    is_audit = bool(environments.about(name).draw)
    files = environments.with_bugs(name, bugs) if is_audit else environments.files_of(name, environments.STARTER)
    with written(name, files) as folder:
        checks = run_checks(name, folder, environments.checks(name, bugs))
    repairs, task_checks = mended(checks), [it for it in checks if not it.repair]
    failing = {it.repair for it in checks if it.status == "fail"}
    wrong = _unmet(task_checks) + [f"{it}: no check of it fails" for it in repairs if it not in failing]
    detail = f"passes all {len(task_checks)} task checks, and needs all {len(repairs)} repairs"
    return _Verdict(not wrong, "\n".join(wrong) or detail)


def _bug_is_caught(name: str, bug: str) -> _Verdict:
    """By its own checks, which in an audit must also pass once this bug alone is mended."""
    known, files = environments.variants(name), environments.checks(name, [bug])
    own = environments.repair_file(known[bug].check or bug)
    files = {file: it for file, it in files.items() if "/test_" not in file or file.endswith(f"/{own}")}
    if environments.about(name).draw:
        with written(name, environments.with_bugs(name, [it for it in known if it != bug])) as folder:
            if unmet := _unmet(run_checks(name, folder, files)):
                return _Verdict(False, "\n".join(["its check fails on the other bugs", *unmet]))
    with exported(name, bug) as folder:
        failed = [it for it in run_checks(name, folder, files, until_failure=True) if it.status == "fail"]
        if not failed or NOT_RUNNING in failed[0].detail:
            return _Verdict(False, "\n".join(["not caught by a check", *_unmet(failed)]))
        if known[bug].story:
            return _swept(name, folder, known[bug])
    return _Verdict(True, f"caught by the check {failed[0].name}", match="declared")


def _swept(name: str, folder: Path, variant: environments.Variant) -> _Verdict:
    # With no fault named every fault would run, so the cheapest stands in.
    only = (variant.story, variant.fault or NoReturn.kind) if variant.story else ()
    search = SEARCH_SECONDS if variant.search else 0
    report = sweep(name, folder, Options(only, search, jobs=1, first=variant.fault, until_first=True), variant.exercise)
    found = [it for it in report.failures if it.tier == "core" and it.reproduced.failed]
    if report.scores["build"] != 1 or not found:
        return _Verdict(False, "\n".join(["not caught", *complaints(report)]), report.trials)
    best = max(found, key=lambda it: (_is_declared(it, variant), it.axis == variant.axis))
    match, how = _compare(best, variant)
    return _Verdict(True, "\n".join([how, _headline(best)]), report.trials, match)


def _compare(finding: Finding, variant: environments.Variant) -> tuple[Match, str]:
    caught = f"caught by {' with '.join(_blamed(finding)) or f'the story {finding.story}'} ({finding.axis})"
    if _is_declared(finding, variant):
        return "declared", f"{caught}, as declared"
    declared = variant.fault or ("two faults" if variant.search else "a story")
    # A fault may include a plainer one, which is then the one that the finding names.
    shrunk = variant.fault in {label.partition(" ")[0] for label in finding.also}
    told = f"{caught}, NOT AS DECLARED: {declared} ({variant.axis}){', whose failure shrank to this' if shrunk else ''}"
    return "same axis" if finding.axis == variant.axis else "other axis", told


def _is_declared(finding: Finding, variant: environments.Variant) -> bool:
    """A finding's axis is its first fault's, so the variant's may be that of a fault beside it."""
    blamed = _blamed(finding)
    if variant.fault:
        return variant.fault in blamed
    if variant.search:
        return len(blamed) == 2 and any(FAULTS[kind].axis == variant.axis for kind in blamed)
    return not blamed and finding.axis == variant.axis


def _blamed(finding: Finding) -> list[str]:
    return [fault.kind for fault in Plan((), tuple(map(load_fault, finding.faults))).causes]


def _headline(finding: Finding) -> str:
    return f"{finding.id}: {finding.title} ({finding.reproduced.failed} of {finding.reproduced.of})"


def _unmet(checks: list[Check]) -> list[str]:
    return [f"{it.name}: {it.detail}" for it in checks if it.status != "pass"]


def complaints(report: Report) -> list[str]:
    """Empty for a pass."""
    build = report.build_failure
    return [
        *([f"{build.message} {build.advice}\n{build.output[-600:]}".strip()] if build else []),
        *map(_headline, report.findings),
        *(f"unknown: {it.what}: {it.why}" for it in report.unknown),
    ]
