"""A plan: a story and its faults, as plain data."""

from collections.abc import Hashable, Iterable
from dataclasses import asdict, dataclass, field, replace
from functools import lru_cache
from typing import Any

from pydantic import TypeAdapter

from faultlab.faults import FAULTS
from faultlab.faults.fault import Fault
from faultlab.stories import STORIES, Flow, Step, Story, flow_of, plainest
from faultlab.stories.own import story_of

Signature = tuple[str, str, str]
"""A fault's kind, the event, route or table that it is on if that tells causes apart, and its step."""

_MOST_CALLS_TOLD_APART = 3

AGAIN = "again."
"""Begins the names of steps that follow the story and its faults, to see that the customer can still buy."""


@dataclass(frozen=True)
class Plan:
    steps: tuple[Step, ...]
    faults: tuple[Fault, ...] = ()
    """The first is the one on trial. The rest only give it bite."""
    origin: str = field(default="", compare=False, repr=False)
    """The story that the steps were cut from."""

    @property
    def flow(self) -> Flow:
        return flow_of(self.steps)

    @property
    def causes(self) -> tuple[Fault, ...]:
        """The faults to blame. One that only uncovers others is not to blame beside them."""
        return tuple(fault for fault in self.faults if not fault.uncovers) or self.faults

    @property
    def is_plain(self) -> bool:
        """Whether it shows how the app behaves when nothing goes wrong."""
        return all(fault.uncovers for fault in self.faults)

    @property
    def jumps(self) -> bool:
        return any(step.kind.jumps for step in self.steps)

    @property
    def story(self) -> Story:
        """The story with these steps, else the one from which the least that matters was cut."""
        return (
            story_of(self.steps) or _nearest_story(self.story_alone.steps, self.origin) or Story("custom", self.steps)
        )

    @property
    def disrupts(self) -> bool:
        return any(fault.disrupts for fault in self.faults)

    @property
    def restarts(self) -> bool:
        return not self.flow.has_customers or any(fault.restarts for fault in self.faults)

    @property
    def label(self) -> str:
        return " and ".join([self.story.name, *(fault.kind for fault in self.faults)])

    def action(self, name: str) -> str:
        return next((step.action for step in self.steps if step.name == name), "")

    def signature(self, fault: Fault) -> Signature:
        return (
            fault.kind,
            fault.on if fault.per_point else fault.endpoint,
            f"{self.flow.name} {self.action(fault.step)}",
        )

    @property
    def occurrence(self) -> int:
        """Which of a step's like calls is struck. Ids do not tell them apart, though each may have its own bug."""
        calls = (it.nth for it in self.causes if it.per_point and it.on.startswith("POST "))
        return min(max(calls, default=1), _MOST_CALLS_TOLD_APART)

    def having(self, *faults: Fault) -> "Plan":
        return replace(self, faults=faults)

    def until(self, name: str) -> "Plan":
        names = [step.name for step in self.steps]
        return self.cut_to(self.steps[: names.index(name) + 1]) if name in names else self

    def cut_to(self, steps: tuple[Step, ...]) -> "Plan":
        return self if steps == self.steps else replace(self, steps=steps, origin=self.origin or self.story.name)

    @property
    def story_alone(self) -> "Plan":
        return Plan(tuple(step for step in self.steps if not step.name.startswith(AGAIN)))

    def buying_again(self) -> "Plan":
        return replace(self, steps=(*self.steps, *self.next_purchase("a", known=True)))

    def next_purchase(self, who: str, *, known: bool) -> tuple[Step, ...]:
        steps = (it for it in plainest(self.flow).steps if not (known and it.kind.signs_up))
        return tuple(replace(step, who=who, name=AGAIN + step.name) for step in steps)

    def beginning(self, steps: Iterable[Step]) -> Hashable:
        """Equal for plans that come this far in the same way."""
        return *(it.kind for it in self.faults if it.uncovers), *((step.who, step.action) for step in steps)


@lru_cache(maxsize=1024)
def _nearest_story(steps: tuple[Step, ...], origin: str) -> Story | None:
    wanted = [(step.who, step.action) for step in steps]

    def distance(story: Story) -> tuple[int, ...] | None:
        found = skipped = 0
        for step in story.steps:
            if found < len(wanted):
                matches = wanted[found] == (step.who, step.action)
                found, skipped = found + matches, skipped + (not matches and not step.kind.only_waits)
        exact = len(story.steps) == len(wanted)
        order = not exact, skipped, story.name != origin, not story.swept, len(story.steps)
        return order if found == len(wanted) else None

    fitting = [(found, story) for story in STORIES.values() if (found := distance(story))]
    return min(fitting, key=lambda it: it[0])[1] if fitting else None


def dump_fault(fault: Fault) -> dict[str, Any]:
    return {"kind": fault.kind, **asdict(fault)}


def load_fault(stored: dict[str, Any]) -> Fault:
    """Raises ValueError for a kind or a field that this release does not know."""
    kind = FAULTS.get(str(stored.get("kind")))
    if kind is None:
        raise ValueError(f"unknown fault {stored.get('kind')!r}")
    return TypeAdapter(kind).validate_python({name: value for name, value in stored.items() if name != "kind"})
