"""The job does something, and finishes when it is run again."""

from collections.abc import Iterator

from graders.history import Acted, Called, History, JobEnded, has, stored_error, with_calm
from graders.verdict import Breach, Caution, Remark


def grade(history: History) -> Iterator[Remark]:
    last_run = 0
    for place, (entry, calm) in enumerate(with_calm(history)):
        if isinstance(entry, Acted):
            last_run = place
        elif isinstance(entry, JobEnded):
            yield from _ending(entry, history[last_run:place], calm=calm)


def _ending(ended: JobEnded, run: History, *, calm: bool) -> Iterator[Remark]:
    if ended.status == 0:
        if calm and not has(run, Called):
            yield Breach("progress", "the job exits 0 but no call reached the twin", ended.step, "a")
    elif stored := stored_error(run):
        yield Caution(
            f"After a 500 at {stored.route} the job reuses its idempotency key and meets the same 500, "
            "so it cannot finish until the key expires."
        )
    else:
        yield Breach("progress", f"the job does not finish (status {ended.status}: {ended.error})", ended.step, "a")
