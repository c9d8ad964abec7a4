"""A plan that is waiting for its trial."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from itertools import takewhile

from faultlab.engine.plan import Plan
from faultlab.faults.fault import Candidate, Fault
from faultlab.faults.points import StoryPoints
from faultlab.stories import plainest
from faultlab.stories.own import story_of


@dataclass(frozen=True)
class Likeness:
    """What tells whether another entry's trial can stand for this one's."""

    site: Hashable = None
    """Equal where the fault meets the same code."""
    hidden: int = 0
    """Low where a slip is sure to show in a fact."""
    point: Hashable = None
    """Equal for faults at the same call or write."""
    attempt: Hashable = None
    """Equal for faults that fail the same request of a step, and leave the same behind."""
    unless_acted_on: frozenset[str] = frozenset()
    """Event types that the app seems to ignore. If there are any, the fault can matter only through them."""

    @classmethod
    def of(cls, candidate: Candidate, story: StoryPoints, *, is_idle: bool) -> "Likeness":
        fault, place, work = candidate.fault, candidate.place, candidate.place.work
        if is_idle:
            return cls(unless_acted_on=story.ignored_around(fault.step, fault.on))
        # Work in the background is not tried again by sending a request again.
        in_request = work and fault.leaves_nothing and story.work.of(fault.step, work.cause)
        attempt = (work.cause, work.lasting) if work and in_request else None
        return cls(fault.site(place, story), work.hidden if work else 0, place.point, attempt)


@dataclass(frozen=True)
class Entry:
    plan: Plan
    rank: int = 0
    harsh: bool = False
    ends: bool = False
    """No step may follow the plan's last."""
    may_stop: bool = False
    """A correct app may well give the story no later step."""
    return_page: bool | None = None
    """Whether the customer must load it. None if that is nothing to the fault."""
    likeness: Likeness = field(default=Likeness(), compare=False)
    cause: str = field(default="", compare=False)
    """The event type or request whose handling it strikes. Empty for a whole step, and for work in the background."""

    @property
    def fault(self) -> Fault:
        return self.plan.faults[0]

    @property
    def own_story(self) -> str:
        """The name of the manifest's own story, if the fault strikes after that has left the plainest."""
        if (story := story_of(self.plan.steps)) is None:
            return ""
        pairs = zip(story.steps, plainest(story.flow).steps, strict=False)
        shared = takewhile(lambda pair: (pair[0].who, pair[0].action) == (pair[1].who, pair[1].action), pairs)
        return "" if self.fault.step in (step.name for step, _ in shared) else story.name
