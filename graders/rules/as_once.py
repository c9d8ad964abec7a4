"""A job that was interrupted and run again leaves Stripe as one clean run does."""

from collections.abc import Iterator

from graders.history import History, Tallied, with_calm
from graders.verdict import Breach, Doubt, Remark


def grade(history: History) -> Iterator[Remark]:
    for entry, calm in with_calm(history):
        if not isinstance(entry, Tallied):
            continue
        if calm and entry.finished and entry.actual != entry.clean:
            yield Doubt("Two runs of the job with no fault leave Stripe differently, so neither can be the measure.")
        else:
            yield from _differences(entry)


def _differences(tally: Tallied) -> Iterator[Remark]:
    for name in sorted({*tally.actual, *tally.clean}):
        actual, clean = tally.actual.get(name, 0), tally.clean.get(name, 0)
        # A job that could not finish may have left work undone, but never done twice.
        if actual != clean and (tally.finished or actual > clean > 0):
            text = f"Stripe holds {actual} of {name}, and a clean run leaves {clean}"
            # The amount in the name differs from row to row of one job.
            kind = (name.partition(" for ")[0], "more" if actual > clean else None)
            yield Breach("as_once", text, tally.step, "", name, clean, actual, kind)
