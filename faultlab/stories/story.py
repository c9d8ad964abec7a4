"""A story: what happens with no fault, as plain data."""

from collections import Counter
from dataclasses import dataclass
from typing import Literal

from graders.scoring import Axis

Flow = Literal["buy", "subscribe", "job"]


@dataclass(frozen=True)
class Step:
    do: str
    """The name of one of the engine's actions."""
    how: str = ""
    who: str = "a"
    name: str = ""
    """Unique in its story. Faults point at it, so it stays the same when other steps are cut."""

    @property
    def jumps(self) -> bool:
        """Whether the step lets days of story time pass."""
        return self.do in ("remind", "renew", "end_trial", "recover", "exhaust")

    @property
    def only_waits(self) -> bool:
        """Whether the story is the same without it."""
        return self.do == "remind"

    @property
    def action(self) -> str:
        return f"{self.do}:{self.how}" if self.how else self.do


@dataclass(frozen=True)
class Story:
    name: str
    flow: Flow
    steps: tuple[Step, ...]
    fix: str = ""
    """The usual mend when the story goes wrong with no fault."""
    hard: bool = False
    """A hard story is always a cell. Any other counts only when it goes wrong."""
    axis: Axis = "reconciliation"


def steps(*actions: str) -> tuple[Step, ...]:
    """Steps from words such as `pay`, `pay:declined` and `b.pay` (the second customer pays)."""
    seen: Counter[str] = Counter()
    named = []
    for action in actions:
        label, _, how = action.partition(":")
        who, _, do = label.rpartition(".")
        seen[label] += 1
        name = label if seen[label] == 1 else f"{label}#{seen[label]}"
        named.append(Step(do, how, who or "a", name))
    return tuple(named)
