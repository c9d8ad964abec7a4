"""A whole run as plain data: what was asked, every trial that counts, and how the failures were followed up."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from graders.evidence import Channel
from graders.history import History
from graders.scoring import Axis
from graders.verdict import Verdict

Role = Literal["build", "story", "sweep", "support", "harsh", "search", "second run", "without events", "aside"]
"""Why a trial was run.

`story` and `sweep` are scored. `support` was outside --only, and run to find points for faults. A `second run` shows
whether facts without `expect` are steady, and one `without events` whether the app needs them. The rest are `aside`.
"""


@dataclass(frozen=True)
class Trial:
    role: Role
    story: str
    axis: Axis
    history: History
    verdict: Verdict
    fault: str = ""
    """The kind of the fault on trial."""
    channel: Channel = "any"
    on: str = ""
    hard_steps: frozenset[str] = frozenset()
    """For a hard story, the steps that set it apart from its flow's plainest."""
    by_chance: bool = False
    """Its fault leaves the order of events open."""

    @property
    def name(self) -> str:
        return self.fault or self.story


@dataclass(frozen=True)
class Case:
    """The failures that shrink to one plan, and so have one id. Trials are named by their ids."""

    title: str
    smallest: str
    harsh: bool = False
    members: tuple[str, ...] = ()
    innocent: tuple[str, ...] = ()
    """Members whose first fault took no part in the failure."""
    repeats: tuple[str, ...] = ()
    backdated: str | None = None
    """The same plan, with its story moved into the past."""
    concluded: bool = False


@dataclass(frozen=True)
class Incident:
    """Something that went wrong outside any trial."""

    kind: Literal["no start", "gap in setup", "gap in background", "no fresh start", "broke"]
    detail: str
    output: str = ""


@dataclass(frozen=True)
class Scope:
    """What the manifest and the options ask for."""

    facts: tuple[str, ...] = ()
    facts_without_expect: tuple[str, ...] = ()
    stories: tuple[str, ...] = ()
    faults: tuple[str, ...] = ()
    database_faults: tuple[str, ...] = ()
    names_faults: bool = False
    database: bool = False
    host_ports: bool = False
    accepted: frozenset[str] = frozenset()
    build_only: bool = False


@dataclass(frozen=True)
class Left:
    """What a run had not done when its time ran out."""

    seconds: float
    """The time that it was given."""
    phase: str
    by_axis: Mapping[str, tuple[str, ...]]
    """Stories that were not played, and faults that were not tried at every point."""
    trials: int = 0
    """Of the sweep, if that had been planned."""


@dataclass(frozen=True)
class RunRecord:
    scope: Scope
    trials: Mapping[str, Trial]
    cases: Mapping[str, Case]
    """By the id of their finding."""
    incidents: tuple[Incident, ...] = ()
    built: bool = True
    """Whether the build was played to its end."""
    finished: bool = True
    why_no_writes: str = ""
    left: Left | None = None

    def of(self, *roles: Role) -> list[Trial]:
        return [trial for trial in self.trials.values() if trial.role in roles]
