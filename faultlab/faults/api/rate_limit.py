"""429: too many requests. Nothing was done, and the SDKs do not retry."""

from dataclasses import dataclass

from faultlab.faults.api.at_call import AtCall
from faultlab.faults.controls import Proceed, TrialControls
from faultlab.twin import errors
from faultlab.twin.wire import Reply


@dataclass(frozen=True)
class RateLimit(AtCall):
    kind = "rate_limit"
    title = "A 429 at {on}"
    fix = (
        "Back off and retry, or answer 5xx so that Stripe does. Never answer 200 for work that was not done, "
        "and mark an event as seen only together with its effect."
    )

    async def answer(self, trial: TrialControls, proceed: Proceed) -> Reply | None:
        return errors.rate_limited()
