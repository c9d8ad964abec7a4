"""Warnings: the state ended right, but not in a way to rely on."""

from collections.abc import Iterator

from graders.history import Exited, History, Reconciled, Waited, entries, refused
from graders.rules import facts, once
from graders.verdict import Breach, Caution, Remark

_LONG_WAIT = 3 * 3600


def grade(history: History) -> Iterator[Remark]:
    for exited in entries(history, Exited):
        yield Caution(f"The app had to be restarted: its {exited.how}")
    if any(facts.grade(history)) or any(isinstance(remark, Breach) for remark in once.grade(history)):
        return
    for attempt in refused(history):
        answer = f"is answered {attempt.status}" if attempt.status else "gets no answer"
        whose = f" ({attempt.note})" if attempt.note else ""
        yield Caution(
            f"{attempt.type}{whose} {answer} on every attempt. Stripe would retry it for days "
            "and may disable the endpoint; answer 2xx to events that you ignore."
        )
    if any(it.healed and it.seconds > _LONG_WAIT for it in entries(history, Waited)):
        yield Caution("Things came right only after more than three hours had passed on the app's clock.")
    for run in entries(history, Reconciled):
        if run.wrong_fact and run.when == "at deadline":
            yield Caution(f"Only the reconcile job put things right: {run.wrong_fact} stayed wrong until it ran")
