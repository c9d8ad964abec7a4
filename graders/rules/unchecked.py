"""Nothing passes that was not checked. Nor can anything be trusted that followed a gap in the twin."""

from collections.abc import Iterator

from graders.history import CronRan, Flooded, Gap, History, Observed, Reconciled, SignedOut, has, with_calm
from graders.verdict import Doubt, Remark


def grade(history: History) -> Iterator[Remark]:
    for entry, calm in with_calm(history):
        match entry:
            case Gap():
                yield Doubt(f"The twin lacks {entry.what}")
            case Flooded():
                text = f"The app made {entry.events} events in one trial; does a handler trigger its own event?"
                yield Doubt(text, voids=False)
            case Reconciled() if entry.status != 0:
                yield Doubt(f"The reconcile job {_ending(entry.status)}: {entry.error}", voids=False)
            case CronRan() if entry.status != 0 and calm:
                yield Doubt(f"The job cron.{entry.name} {_ending(entry.status)}: {entry.error}")
            case SignedOut():
                yield Doubt("The customer's session seems to end as time passes. Add a login step under [steps].")


def _ending(status: int | None) -> str:
    return "did not end" if status is None else f"ended with status {status}"


def is_empty(history: History) -> bool:
    return not has(history, Observed)
