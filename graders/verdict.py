"""What a grader says about a history."""

from dataclasses import dataclass
from typing import Any, Literal

Status = Literal["pass", "fail", "unknown"]


@dataclass(frozen=True)
class Breach:
    """A broken rule."""

    rule: str
    text: str
    step: str
    who: str
    fact: str | None = None
    expected: Any = None
    actual: Any = None
    kind: tuple[str | None, str | None] | None = None
    """What is wrong and in which way, where the rule tells kinds apart by more or less than the fact."""
    stands_for: "Breach | None" = None
    """The wrong fact that gave this breach away, and which names the finding."""

    @property
    def harm(self) -> tuple[str | None, ...]:
        """The kind of wrong, whatever its size. A finding's id is made from it."""
        if self.stands_for:
            return self.stands_for.harm
        return self.rule, *(self.kind or (self.fact, None))


@dataclass(frozen=True)
class Doubt:
    """Something that could not be judged. It is not the app's bug, and it is not a pass."""

    text: str
    voids: bool = True
    """Whether it puts the trial's breaches in doubt too."""


@dataclass(frozen=True)
class Caution:
    """A warning: worth knowing, and no money went wrong."""

    text: str


Remark = Breach | Doubt | Caution


@dataclass(frozen=True)
class Verdict:
    status: Status
    breaches: tuple[Breach, ...] = ()
    unknown: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()

    @property
    def harms(self) -> frozenset[tuple[str | None, ...]]:
        """Every kind of wrong, so that an accepted finding cannot hide a second one in the same trial."""
        return frozenset(breach.harm for breach in self.breaches)
