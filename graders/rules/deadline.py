"""Wrong facts are no finding where the app may only have needed longer."""

from collections.abc import Iterator, Sequence

from graders.history import History, Observed, Reconciled, Reread, entries, refused, was_abrupt
from graders.rules import facts, once
from graders.verdict import Breach, Doubt, Remark

_ADVICE = "Raise settle_seconds under [app]."


def grade(history: History) -> Iterator[Remark]:
    if healed(history):
        yield Doubt(f"The facts came right, but only after the deadline. {_ADVICE}")
    elif any(isinstance(remark, Breach) for remark in facts.grade(history)):
        repairs = [it for it in entries(history, Reconciled) if it.when == "events lost"]
        waiting = [attempt for attempt in refused(history) if not attempt.unwanted]
        if repairs and not any(it.calls for it in repairs):
            yield Doubt(
                "The reconcile job made no call to Stripe, as if it left recent orders alone. "
                "Give the manifest a command that looks at the newest too."
            )
        elif was_abrupt(history) and waiting:
            yield Doubt(
                f"After a crash or database fault the app still refused {waiting[0].type} at the deadline, "
                f"perhaps until a lease expires. {_ADVICE}"
            )


def healed(history: History) -> bool:
    return any(is_right(history, again.seen) for again in entries(history, Reread))


def is_right(history: History, seen: Sequence[Observed]) -> bool:
    """Whether the facts and the money would be right if `seen` were all that had been observed."""
    now = [*(entry for entry in history if not isinstance(entry, Observed)), *seen]
    return not any(facts.grade(now)) and not any(isinstance(remark, Breach) for remark in once.grade(now))
