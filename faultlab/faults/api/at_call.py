"""What the faults at an API call share: finding the call, and how long they last."""

import time
from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import ClassVar

from faultlab import waits
from faultlab.faults.controls import Call, Proceed, TrialControls
from faultlab.faults.fault import Candidate, Fault
from faultlab.faults.points import StoryPoints
from faultlab.twin.wire import Reply
from graders.scoring import Axis

_MOST_ATTEMPTS = 8
_SDK_ATTEMPTS = 3


@dataclass(frozen=True)
class AtCall(Fault):
    lasting: bool = False
    """Strikes the SDK's retries too, not only the first attempt."""

    axis: ClassVar[Axis] = "recovery"
    disrupts = True
    writes_only: ClassVar[bool] = False
    can_last: ClassVar[bool] = True

    @classmethod
    def sweep(cls, story: StoryPoints) -> Iterator[Candidate]:
        for call, place in story.calls():
            if cls.writes_only and call.route.startswith("GET "):
                continue
            # The lasting form comes first: the SDK's own retry hides most of the brief one.
            for later, lasting in enumerate((True, False) if cls.can_last else (False,)):
                fault = cls(call.step, call.route, call.nth, lasting)
                yield Candidate(fault, place.like(lasting, later=later))

    @abstractmethod
    async def answer(self, trial: TrialControls, proceed: Proceed) -> Reply | None:
        """What the app gets in place of Stripe's reply."""

    def covers(self, first: Call, call: Call) -> bool:
        """Whether a lasting fault that began at `first` strikes `call` too."""
        same = (call.route, call.request.path) == (first.route, first.request.path)
        return same and call.exchange == first.exchange

    def arm(self, trial: TrialControls) -> None:
        hit: list[Call] = []
        until = last = 0.0

        def still_strikes(call: Call) -> bool:
            now, keys = time.monotonic(), {it.request.headers.get("idempotency-key") for it in (call, hit[0])}
            # An SDK with no shim sleeps between its retries, and they are what the fault must outlast.
            is_retry = len(keys) == 1 and len(hit) < _SDK_ATTEMPTS and now < last + trial.sdk_back_off
            most = _SDK_ATTEMPTS if call.exchange is None else _MOST_ATTEMPTS
            return self.lasting and (now < until or is_retry) and self.covers(hit[0], call) and len(hit) < most

        async def intercept(call: Call, proceed: Proceed) -> Reply | None:
            nonlocal until, last
            if not hit and (call.step, call.route, call.nth) == (self.step, self.on, self.nth):
                until = time.monotonic() + waits.LASTING_FAULT
                trial.strike(self, self.describe(), abrupt=self.restarts)
            elif not (hit and still_strikes(call)):
                return await proceed()
            hit.append(call)
            last = time.monotonic()
            return await self.answer(trial, proceed)

        trial.hooks.call.append(intercept)

    def simpler(self, story: StoryPoints) -> Iterator[Fault]:
        yield from (kind(self.step, self.on, self.nth) for kind in self.includes())
        if self.lasting:
            yield replace(self, lasting=False)
            yield from (kind(self.step, self.on, self.nth, True) for kind in self.includes() if kind.can_last)

    @staticmethod
    def includes() -> tuple[type["AtCall"], ...]:
        return ()

    def describe(self) -> str:
        return super().describe() + (", retries included," if self.lasting else "")
