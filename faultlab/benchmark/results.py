"""What grading an app in an environment gives."""

from pydantic import BaseModel

from faultlab.engine.results import Finding, Report
from graders.scoring import AXES, score
from graders.verdict import Status

MAIN = ""
REPAIR = "repair"
NOT_RUNNING = "The app is not running."
"""In the detail of a check that failed because the app could not be built, set up or started."""


class Check(BaseModel):
    name: str
    """Its file and its function, as "purchases/a_pack_gives_100_credits". A gym's file is named for its exercise."""
    status: Status
    detail: str = ""
    repair: str = ""
    """The planted bug or the damage that it shows to be mended. Empty for a task check."""

    def is_of(self, exercise: str) -> bool:
        return self.name.startswith(f"{exercise}/")


class Grade(BaseModel):
    checks: list[Check]
    reports: dict[str, Report] = {}
    """The sweep of the manifest, under MAIN, and of each exercise. None is run on an app that passes no check."""
    unswept: list[str] = []
    """The exercises that pass none of their own checks. Doing nothing survives every fault, so they get no sweep."""

    @property
    def scores(self) -> dict[str, float | None]:
        task_checks = [it for it in self.checks if not it.repair]
        scores = _scores(task_checks, list(self.reports.values()))
        if repairs := mended(self.checks):
            is_whole = all(it.status == "pass" for it in task_checks)
            scores[REPAIR] = sum(repairs.values()) / len(repairs) if is_whole else 0.0
        return scores

    @property
    def exercises(self) -> dict[str, dict[str, float | None]]:
        sweeps = {name: [report] for name, report in self.reports.items() if name != MAIN}
        return {
            name: _scores([it for it in self.checks if it.is_of(name)], sweeps.get(name, []))
            for name in sorted([*sweeps, *self.unswept])
        }

    @property
    def findings(self) -> list[Finding]:
        return [finding for report in self.reports.values() for finding in report.findings]

    @property
    def unknown(self) -> list[str]:
        checks = [f"{it.name}: {it.detail}" for it in self.checks if it.status == "unknown"]
        return checks + [f"{it.what}: {it.why}" for report in self.reports.values() for it in report.unknown]

    @property
    def trials(self) -> int:
        return sum(report.trials for report in self.reports.values())


def mended(checks: list[Check]) -> dict[str, bool]:
    """For each planted bug or kind of damage, whether all of its checks pass."""
    unmended = {it.repair for it in checks if it.status != "pass"}
    return {it.repair: it.repair not in unmended for it in checks if it.repair}


def _scores(checks: list[Check], reports: list[Report]) -> dict[str, float | None]:
    """What is unknown counts as not passed. A plainest story that fails counts as one more failed check."""
    asked = len(checks) + sum(report.scores["build"] != 1 for report in reports)
    counts = {axis: score([cell for report in reports for cell in report.cells], axis) for axis in AXES}
    return {
        "build": sum(it.status == "pass" for it in checks) / asked if asked else None,
        **{axis: it.passed / it.applicable if it.applicable else None for axis, it in counts.items()},
    }
