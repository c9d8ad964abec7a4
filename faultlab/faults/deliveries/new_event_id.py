"""One fact is announced by two events with different ids."""

from dataclasses import dataclass

from faultlab.faults.controls import Send, TrialControls
from faultlab.faults.deliveries.duplicate import Duplicate


@dataclass(frozen=True)
class NewEventId(Duplicate):
    kind = "new_event_id"
    title = "{on}, repeated under a new event id,"
    fix = "Deduplicate on the business object (the payment, refund or invoice id), not on the event id."

    async def repeat(self, trial: TrialControls, send: Send) -> None:
        trial.strike(self, f"Stripe sends {self.on} again, under a new event id")
        await trial.play(trial.reissue(send))
