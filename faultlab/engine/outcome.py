"""How carefully a trial is run, and what comes of it."""

import secrets
from dataclasses import dataclass, field, replace
from functools import cached_property

from faultlab import waits
from faultlab.engine.plan import Plan
from faultlab.engine.trace import Trace
from faultlab.stories.story import Feature
from faultlab.twin.footprint import Footprint
from graders.grading import grade
from graders.history import Entry, Moved, fired, hit, went_through
from graders.verdict import Verdict


@dataclass(frozen=True)
class Care:
    learns: bool = False
    """Every write is recorded, background work is waited out, and facts without `expect` are only noted."""
    patience: int = 1
    """How many times `settle_seconds` late facts are waited for."""
    first_quiet: tuple[float, float] = (0, 0)
    """How long each step is watched while the lag is learned."""
    confirms: bool = False
    """Right facts must stay right for a whole deadline."""
    may_fork: bool = True
    """Whether the app may start from a fork server, and not in the usual way."""
    lingers: bool = False
    """A failure is watched, in case it heals."""
    probes: bool = False
    """A failure is only something to learn from, so no more is done to excuse it."""
    looks_ahead: bool = False
    """Time passes after the story, to see what money it moves in the end."""
    fixes_clock: bool = False
    """The app's clock stays behind when the story jumps."""
    traces: bool = False
    """The shims note which of the app's code runs. That slows the app, so no verdict rests on such a trial."""
    hasty: bool = False
    """Wrong facts are not waited for where nothing is known to be on its way. No verdict rests on such a failure."""
    packed: bool = False
    """The faults are on trial one by one, so those that fail the same request take turns."""
    abridged: bool = False
    """What the stories showed to be needless is left out. No verdict rests on such a failure."""
    pace: float = 0.0
    """Seconds after each answer in which whatever the app does is still put down to that request."""
    backdate: int = 0
    """For an app whose clock cannot be moved: the story begins this many seconds ago, and only its end is observed."""

    @property
    def is_quick(self) -> bool:
        return not (self.learns or self.confirms)


QUICK = Care()
BUILD = Care(learns=True, patience=waits.BUILD_PATIENCE, first_quiet=waits.FIRST_QUIET["build"])
STORY = Care(learns=True, patience=waits.STORY_PATIENCE, first_quiet=waits.FIRST_QUIET["story"])
ABRIDGED = Care(hasty=True, abridged=True)
PACK = replace(ABRIDGED, packed=True)
CONFIRM = Care(confirms=True, may_fork=False)
TRACE = Care(traces=True)
LINGER = replace(CONFIRM, lingers=True)


@dataclass(frozen=True)
class Measurements:
    """What a trial with no fault shows about the app, besides its history."""

    lag: float = 0.0
    durations: tuple[float, ...] = ()
    answered: frozenset[str] = frozenset()
    names_payable: frozenset[str] = frozenset()
    sdk: str = ""
    features: frozenset[Feature] = frozenset()
    moved: tuple[Moved, ...] = ()
    """The last step's, if the trial looked ahead."""


@dataclass(frozen=True)
class Outcome:
    plan: Plan
    history: tuple[Entry, ...]
    log: str = ""
    price: tuple[int, str] | None = None
    """What one purchase costs, with its currency."""
    ahead: int = 0
    """How many seconds of story time it took."""
    late: bool = False
    """It went wrong only after it had looked right."""
    measured: Measurements = Measurements()
    footprint: Footprint | None = None
    trace: Trace = ()
    in_company: bool = False
    """The trial carried other plans' faults too, and may have gone on past this plan's steps."""
    id: str = field(default_factory=lambda: secrets.token_hex(6))
    """The same for a later version, made when the trial's facts were read again."""

    @cached_property
    def verdict(self) -> Verdict:
        return grade(self.history)

    @property
    def failed(self) -> bool:
        return self.verdict.status == "fail"

    @property
    def passed(self) -> bool:
        return self.verdict.status == "pass"

    @property
    def applies(self) -> bool:
        """Whether every step could be taken."""
        return went_through(self.history)

    @property
    def all_fired(self) -> bool:
        return len(fired(self.history)) == len(self.plan.faults)

    @property
    def all_hit(self) -> bool:
        return len(hit(self.history)) == len(self.plan.faults)
