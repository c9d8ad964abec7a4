"""SIGKILL just after the app has answered an event with 2xx, so Stripe will not send it again."""

import asyncio
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from faultlab.app import Action
from faultlab.faults.fault import Candidate, Fault, at_event
from faultlab.faults.stage import Call, Do, Proceed, Send, Stage
from faultlab.faults.survey import Survey
from faultlab.twin.wire import Reply
from graders.history import Wrote

# A thread that starts its work just before the answer is sent may overtake it, on a busy machine.
_ANSWER_SECONDS = 0.2
_LONG_HOLDS = 4
_TURNS_TO_READ_AN_ANSWER = 20


@dataclass(frozen=True)
class CrashAfterReply(Fault):
    kind = "crash_after_reply"
    axis = "recovery"
    title = "A crash just after answering {on}"
    fix = "Store the event in an inbox or a durable queue before you answer, and resume unfinished work on start."
    disrupts = True
    restarts = True
    per_point = False
    reaches_by = "events"

    @classmethod
    def sweep(cls, survey: Survey) -> Iterator[Candidate]:
        for sent, place in survey.events():
            idle = not survey.caused_work(sent)
            yield Candidate(cls(sent.step, sent.type, sent.nth), place.like(later=2 * idle))

    def arm(self, stage: Stage) -> None:
        answered, over = asyncio.Event(), asyncio.Event()
        delivering = crashed = False
        holds = 0

        async def deliver(send: Send) -> None:
            nonlocal delivering, crashed
            delivering = True
            try:
                crashed = await stage.play(send)
                answered.set()
                if crashed:
                    stage.strike(self, "The app is killed just after its answer", abrupt=True)
                    if not stage.sees_writes:
                        stage.miss(self)
                    await stage.crash()
            finally:
                delivering = False
                over.set()

        async def outlives_the_answer() -> bool:
            """Work that the answer does not wait for is held until the app is dead. Other work is only slowed."""
            nonlocal holds
            if not delivering:
                return False
            holds += 1
            with suppress(TimeoutError):
                patience = _ANSWER_SECONDS + stage.hold_seconds if holds <= _LONG_HOLDS else 0.04
                await asyncio.wait_for(answered.wait(), patience)
            # However busy this process is, an answer that was sent before the work must be seen first.
            for _ in range(_TURNS_TO_READ_AN_ANSWER):
                await asyncio.sleep(0)
            if not answered.is_set():
                return False
            await over.wait()
            return crashed

        async def hold_call(_: Call, proceed: Proceed) -> Reply | None:
            return None if await outlives_the_answer() else await proceed()

        async def hold_write(wrote: Wrote) -> Action:
            return Action.FAIL if wrote.moment == "write" and await outlives_the_answer() else Action.PROCEED

        at_event(self, stage, lambda send: [Do(partial(deliver, send))])
        stage.hooks.call.append(hold_call)
        stage.hooks.moment.append(hold_write)
