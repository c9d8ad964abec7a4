"""The build: each flow's plainest story, with no fault. An app that does nothing is perfectly idempotent, so
nothing else is judged until this passes."""

from dataclasses import dataclass

from graders.history import went_through
from graders.run_record import RunRecord


@dataclass(frozen=True)
class Build:
    score: float | None
    failed: bool = False
    culprit: str | None = None
    """The trial that failed. There is none if the app did not start."""
    unknown: tuple[tuple[str, str], ...] = ()
    """What, and why."""

    @property
    def passed(self) -> bool:
        return self.score == 1


def judge_build(run: RunRecord) -> Build:
    gaps = [f"The twin lacks {it.detail}" for it in run.incidents if it.kind == "gap in setup"]
    if any(it.kind == "no start" for it in run.incidents):
        return Build(None, unknown=tuple(("build", gap) for gap in gaps)) if gaps else Build(0, failed=True)
    trials = {id: it for id, it in run.trials.items() if it.role == "build"}
    if not (run.built and trials):
        return Build(None)
    doubts = [("build", why) for it in trials.values() for why in it.verdict.unknown]
    unknown = (*(("setup", gap) for gap in gaps), *doubts)
    passed = [id for id, it in trials.items() if it.verdict.status == "pass" and went_through(it.history)]
    failed = [id for id, it in trials.items() if it.verdict.status != "unknown" and id not in passed]
    if failed and not gaps:
        return Build(len(passed) / len(trials), True, failed[0], unknown)
    return Build(1 if len(passed) == len(trials) else None, unknown=unknown)
