"""What the crashes share: they strike all of the app's processes, or one alone."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from faultlab.faults.fault import Fault
from faultlab.faults.points import StoryPoints


@dataclass(frozen=True)
class Crash(Fault):
    process: str = field(default="", kw_only=True)
    """The one that is killed, if not all are."""

    restarts = True

    def simpler(self, story: StoryPoints) -> Iterator[Fault]:
        yield from super().simpler(story)
        if self.process:
            yield replace(self, process="")

    def describe(self) -> str:
        whole = super().describe()
        return whole.replace("A crash", f"A crash of the {self.process} alone") if self.process else whole
