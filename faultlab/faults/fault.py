"""A fault: one thing that goes wrong, at a named point."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from typing import ClassVar

from faultlab.faults.controls import Move, Send, TrialControls, split_endpoint
from faultlab.faults.points import Place, StoryPoints
from graders.evidence import Channel
from graders.history import History
from graders.scoring import Axis

THE_END = ""
"""Stands for the time after a story's last step."""


@dataclass(frozen=True)
class Fault(ABC):
    """The point is `step`, what it is `on` (an event type, a route or a table) and the `nth` such there."""

    step: str
    on: str = ""
    nth: int = 1

    kind: ClassVar[str]
    axis: ClassVar[Axis]
    title: ClassVar[str]
    """The subject of a finding's title. Fields in braces are filled in."""
    fix: ClassVar[str] = ""
    """The usual mend. Errors and crashes have none, since theirs depends on what the app was doing."""
    disrupts: ClassVar[bool] = False
    """A correct app may fail the step cleanly, so the trial ends by asking for a new purchase."""
    restarts: ClassVar[bool] = False
    """The trial starts a process, which is slow and may heal what earlier trials left."""
    spoils: ClassVar[bool] = False
    """The trial leaves so much behind that the next one needs a fresh app."""

    uncovers: ClassVar[bool] = False
    """A correct app takes it as normal, and it shows what other faults did, so they are also stacked on it."""
    needs_reconcile: ClassVar[bool] = False
    """Only the app's reconcile job can make up for it."""
    repeats: ClassVar[bool] = False
    """It only says again what was said, so all that works with no fault must work, now and a while later."""
    races: ClassVar[bool] = False
    """It has the app do two things at once."""
    orders_by_chance: ClassVar[bool] = False
    """Which event takes effect first is left open, so a bug that a plain reordering shows may or may not show."""
    reaches_by: ClassVar[Channel] = "any"
    needs_every_event: ClassVar[bool] = False
    """It moves events that the app seems to ignore, too."""
    needs_return: ClassVar[bool] = False
    per_point: ClassVar[bool] = True
    """Whether failures at different points are taken for different causes."""
    most: ClassVar[int | None] = None
    """A cap on its trials in a sweep, for a fault that takes real time."""
    stays_in_step: ClassVar[bool] = False
    """It is over once its step has settled, so one trial can carry it and other steps' faults."""
    shares_steps: ClassVar[bool] = False
    """It holds nothing back and fails nothing, so it cannot hide what another such fault does in the same step."""

    @classmethod
    @abstractmethod
    def sweep(cls, story: StoryPoints) -> Iterator["Candidate"]:
        """Every way in which this fault can strike the surveyed story."""

    @abstractmethod
    def arm(self, trial: TrialControls) -> None:
        """Hook into one trial."""

    def simpler(self, story: StoryPoints) -> Iterator["Fault"]:
        """Plainer faults that this one includes. If one of them breaks the app too, that is the cause."""
        return iter(())

    def site(self, place: Place, story: StoryPoints) -> Hashable:
        """Equal for points where the fault meets the same code, so that one stands for the rest. None for no other."""
        return None

    def span(self, steps: Sequence[str]) -> Sequence[str] | None:
        """Which of the story's steps it needs for itself, or None if it needs the whole trial."""
        return [self.step] if self.stays_in_step else None

    @property
    def leaves_nothing(self) -> bool:
        """Whether it only makes an attempt fail, so that another such fault can strike at the next attempt."""
        return False

    @property
    def outlasts_retries(self) -> bool:
        """Whether a customer's own tries may all fail, and the story end there."""
        return False

    @property
    def is_race(self) -> bool:
        return self.races

    @property
    def channel(self) -> Channel:
        return self.reaches_by

    @property
    def endpoint(self) -> str:
        """The one that it strikes, if the app has several."""
        return split_endpoint(self.on)[1]

    def fix_fits(self, history: History) -> bool:
        return True

    def describe(self) -> str:
        return self.title.format_map(vars(self))


@dataclass(frozen=True)
class Candidate:
    fault: Fault
    place: Place
    helpers: tuple[Fault, ...] = ()
    """Faults without which this one has no bite."""
    ends: bool = False
    """The story stops after the fault's step."""
    harsh: bool = False


def at_event(fault: Fault, trial: TrialControls, change: Callable[[Send], list[Move]]) -> None:
    """Put `change(send)` in place of the delivery at the fault's point."""
    due = [(fault.step, fault.on, fault.nth)]

    def arrange(_: str, moves: list[Move]) -> list[Move]:
        for place, move in enumerate(moves):
            if isinstance(move, Send) and move.genuine and (move.step, move.type, move.nth) in due:
                due.clear()
                return [*moves[:place], *change(move), *moves[place + 1 :]]
        return moves

    trial.hooks.arrange.append(arrange)


def at_step(fault: Fault, trial: TrialControls, change: Callable[[list[Move]], list[Move] | None]) -> None:
    """Put `change(moves)` in place of the step's moves, the first time that it returns any list."""
    due = [fault.step]

    def arrange(step: str, moves: list[Move]) -> list[Move]:
        if step not in due or (changed := change(moves)) is None:
            return moves
        due.clear()
        return changed

    trial.hooks.arrange.append(arrange)


def split(moves: list[Move]) -> tuple[list[Send], list[Move]]:
    """The deliveries, and the rest."""
    return [m for m in moves if isinstance(m, Send)], [m for m in moves if not isinstance(m, Send)]
