"""Stripe's reply waits while that call's events, their siblings and the return page go ahead."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

from faultlab.faults.deliveries.late import each_late
from faultlab.faults.fault import Candidate, Fault
from faultlab.faults.stage import Call, Proceed, Stage
from faultlab.faults.survey import Survey
from faultlab.twin.wire import Reply
from graders.scoring import Axis


@dataclass(frozen=True)
class EarlyWebhook(Fault):
    kind = "early_webhook"
    axis: ClassVar[Axis] = "idempotence"
    title = "Events overtaking the reply to {on}"
    fix = (
        "Commit a row before you call Stripe, and put its id in metadata. Upsert on both paths, "
        "and answer non-2xx while the row is not there."
    )
    next_step: ClassVar[bool] = False
    most = 16
    reaches_by = "events"

    @classmethod
    def sweep(cls, survey: Survey) -> Iterator[Candidate]:
        for call, place in survey.calls():
            if (call.events and call.step in survey.bursts) or survey.is_followed(call.step, call.cause):
                yield Candidate(cls(call.step, call.route, call.nth), place.like(later=not call.events))

    def arm(self, stage: Stage) -> None:
        async def hold(call: Call, proceed: Proceed) -> Reply | None:
            reply = await proceed()
            if (call.step, call.route, call.nth) == (self.step, self.on, self.nth):
                await stage.overtake(self, f"The reply to {self.on}", next_step=self.next_step)
            return reply

        stage.hooks.call.append(hold)

    def simpler(self, survey: Survey) -> Iterator[Fault]:
        # The step's other events are late too, and that alone may be the cause.
        return each_late(survey, self.step)
