"""Wrong facts are no finding where the app may only have needed longer."""

from collections.abc import Iterator

from graders.history import History, notes, refused, was_abrupt
from graders.rules import facts
from graders.verdict import Breach, Doubt, Remark

_ADVICE = "Raise settle_seconds under [app]."


def grade(history: History) -> Iterator[Remark]:
    waiting = [attempt for attempt in refused(history) if not attempt.unwanted]
    if notes(history, "healed"):
        yield Doubt(f"The facts came right, but only after the deadline. {_ADVICE}")
    elif notes(history, "idle") and _wrong(history):
        yield Doubt(
            "The reconcile job made no call to Stripe, as if it left recent orders alone. "
            "Give the manifest a command that looks at the newest too."
        )
    elif was_abrupt(history) and waiting and _wrong(history):
        yield Doubt(
            f"After a crash or database fault the app still refused {waiting[0].type} at the deadline, "
            f"perhaps until a lease expires. {_ADVICE}"
        )


def _wrong(history: History) -> bool:
    return any(isinstance(remark, Breach) for remark in facts.grade(history))
