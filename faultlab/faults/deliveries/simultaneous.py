"""Two copies of an event are inside the app at the same time."""

from dataclasses import dataclass
from functools import partial

from faultlab.faults.controls import Do, Send, TrialControls
from faultlab.faults.deliveries.duplicate import Duplicate
from faultlab.faults.fault import at_event


@dataclass(frozen=True)
class Simultaneous(Duplicate):
    kind = "simultaneous"
    title = "{on}, sent twice at once,"
    fix = "Do not check and then act. Insert first under a unique index, or take a row lock."

    def arm(self, trial: TrialControls) -> None:
        at_event(self, trial, lambda send: [Do(partial(self.repeat, trial, send))])

    async def repeat(self, trial: TrialControls, send: Send) -> None:
        trial.strike(self, f"Stripe sends {self.on} twice at once")
        await trial.together(self, partial(trial.play, send), partial(trial.play, send))
