"""Two copies of an event are inside the app at the same time."""

from dataclasses import dataclass
from functools import partial

from faultlab.faults.deliveries.duplicate import Duplicate
from faultlab.faults.fault import at_event
from faultlab.faults.stage import Do, Send, Stage


@dataclass(frozen=True)
class Simultaneous(Duplicate):
    kind = "simultaneous"
    title = "{on}, sent twice at once,"
    fix = "Do not check and then act. Insert first under a unique index, or take a row lock."

    def arm(self, stage: Stage) -> None:
        at_event(self, stage, lambda send: [Do(partial(self.repeat, stage, send))])

    async def repeat(self, stage: Stage, send: Send) -> None:
        stage.strike(self, f"Stripe sends {self.on} twice at once")
        await stage.together(self, partial(stage.play, send), partial(stage.play, send))
