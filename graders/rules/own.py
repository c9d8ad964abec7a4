"""What the user wrote must be checked: a story of theirs that cannot be played to its end is no pass."""

from collections.abc import Iterator

from graders.history import History, OwnStory, Stopped, Struck, entries
from graders.verdict import Doubt, Remark

RULE = "rules."
"""Begins the `fact` of a reading that says whether a user's rule holds. It reads true, or else tells what is wrong."""


def rule_of(fact: str | None) -> str | None:
    return fact.removeprefix(RULE) if fact and fact.startswith(RULE) else None


def grade(history: History) -> Iterator[Remark]:
    story = next(entries(history, OwnStory), None)
    stop = next((it for it in history if isinstance(it, Stopped | Struck)), None)
    if story and isinstance(stop, Stopped):
        if stop.why == "does not apply":
            why = "does not apply to this app at that point"
        elif stop.leeway in ("may refuse", "may fail"):
            why = "is turned down by the app"
        else:
            return
        yield Doubt(f"stories.{story.name} was not played to its end: its step {stop.step} {why}.", voids=False)
