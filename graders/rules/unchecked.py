"""Nothing passes that was not checked. Nor can anything be trusted that followed a gap in the twin."""

from collections.abc import Iterator

from graders.history import Flooded, Gap, History, Observed, Reconciled, has
from graders.verdict import Doubt, Remark


def grade(history: History) -> Iterator[Remark]:
    for entry in history:
        match entry:
            case Gap():
                yield Doubt(f"The twin lacks {entry.what}")
            case Flooded():
                text = f"The app made {entry.events} events in one trial; does a handler trigger its own event?"
                yield Doubt(text, voids=False)
            case Reconciled() if entry.status != 0:
                how = "did not end" if entry.status is None else f"ended with status {entry.status}"
                yield Doubt(f"The reconcile job {how}: {entry.error}", voids=False)


def is_empty(history: History) -> bool:
    return not has(history, Observed)
