"""The engine's side of `TrialControls`: what faults can do in a trial."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Hashable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, TypeVar

from faultlab import waits
from faultlab.app import App
from faultlab.engine.plan import Plan
from faultlab.engine.trial import in_page, races
from faultlab.engine.trial.customer import Customer
from faultlab.engine.trial.deliveries import Deliveries
from faultlab.engine.trial.looking import watch_stranger
from faultlab.engine.trial.state import TrialState
from faultlab.faults.controls import Move, Send, Unpaid
from faultlab.twin import thin
from faultlab.twin.core import Twin
from faultlab.twin.payable import is_open, return_path
from faultlab.twin.reissue import reissue
from graders.history import STRANGER, Missed, Struck, fired
from webhook_replayer.signing import sign

T = TypeVar("T")


class Controls:
    def __init__(
        self, plan: Plan, state: TrialState, deliveries: Deliveries, next_step: Callable[[], Awaitable[object] | None]
    ) -> None:
        self._plan, self._state, self._deliveries, self._next_step = plan, state, deliveries, next_step
        self.hold_seconds = state.profile.hold * (1 if state.care.is_quick else 2)
        self.sees_writes, self.sdk_back_off = state.profile.sees_writes, state.profile.back_off
        self.hooks = state.hooks
        self.tied: set[str] = set()
        self.afterwards: list[Move] = []

    @property
    def twin(self) -> Twin:
        return self._state.twin

    @property
    def app(self) -> App:
        return self._state.copy.app

    def strike(self, fault: Hashable, text: str, *, abrupt: bool = False) -> None:
        self._state.record(Struck(self._plan.faults.index(fault), text.rstrip(","), abrupt))
        self._state.turns.note_strike(fault)
        self._state.disrupted |= abrupt or self._plan.disrupts
        self._state.calm, self._state.stirred = False, time.monotonic()

    def struck(self, fault: Hashable) -> bool:
        return self._plan.faults.index(fault) in fired(self._state.history)

    def has_turn(self, fault: Hashable) -> bool:
        return self._state.turns.allow(fault)

    def miss(self, fault: Hashable) -> None:
        self._state.record(Missed(self._plan.faults.index(fault)))

    def unpaid(self) -> Unpaid | None:
        for customer in self._state.customers.values():
            if customer.unpaid and is_open(self.twin, customer.unpaid):
                path = return_path(self.twin.get(customer.unpaid) or {}) or in_page.unpaid_return_path(customer)
                return Unpaid(customer.unpaid, customer.who, customer.email, path)
        return None

    def payloads(self, twin: Twin, start: int, endpoint: str) -> list[dict[str, Any]]:
        copy = self._state.copy
        target = copy.endpoints[endpoint]
        target = replace(target, interest=replace(target.interest, own=True, connected=True))
        return [payload for event in twin.events[start:] for payload in copy.payloads(target, event, twin)]

    def secret(self, endpoint: str) -> str:
        return self._state.copy.endpoints[endpoint].secret

    @contextmanager
    def as_stranger(self, *, delivered: bool = True) -> Iterator[None]:
        copy = self._state.copy
        copy.sync()
        first = len(self.twin.events)
        yield
        copy.sync(Customer(STRANGER, self._state.inbox if delivered else []))
        if not delivered:
            self._state.inbox.clear()
            for event in filter(self._deliveries.listens_for, self.twin.events[first:]):
                self.twin.mark_delivery(event.id, False)

    async def watch_stranger(self) -> str:
        return await watch_stranger(self._state)

    def tie(self, step: str) -> None:
        self.tied.add(step)

    def defer(self, move: Move, *, first: bool = False) -> None:
        deferred = self._deliveries.deferred
        deferred.insert(0 if first else len(deferred), move)

    def after_settling(self, move: Move) -> None:
        self.afterwards.append(move)

    def reissue(self, send: Send) -> Send:
        copy = self._state.copy
        copy.sync()
        event = reissue(self.twin, thin.source_id(send.payload["id"]))
        copy.pass_over_events()
        payloads = copy.payloads(copy.endpoints[send.endpoint], event)
        return replace(send, payload=next(it for it in payloads if it["type"] == send.payload["type"]))

    def lose_events(self) -> None:
        self._state.lost_events = True

    async def play(self, move: Move, *, timeout: float | None = None) -> bool:
        return await self._deliveries.play(move, timeout=timeout)

    async def together(self, fault: Hashable, *acts: Callable[[], Awaitable[T]]) -> list[T]:
        results, held = await races.together(self._state, acts, self.hold_seconds)
        if not held:
            self.miss(fault)
        return results

    async def overtake(self, fault: Hashable, held: str, *, next_step: bool) -> None:
        self._deliveries.collect()
        work = self._next_step() if next_step else self._deliveries.pump() if self._deliveries.due else None
        if work is not None:
            self.strike(fault, f"{held} is held back")
            await self.alongside(work)
            self.strike(fault, f"{held} goes through")

    async def alongside(self, work: Awaitable[object]) -> None:
        await races.until_stalled(self._state, self._state.spawn(work), 2 * self.hold_seconds)

    async def until_idle(self) -> None:
        await races.until_idle(self._state, max(waits.WORKER_PICKUP, 2 * self._state.profile.quiet))

    async def crash(self, process: str = "", *, stay_down: bool = False) -> None:
        if job := self._state.job:
            job.cancel()
            await asyncio.wait([job])
        else:
            self._state.stay_down = stay_down
            await self._state.copy.kill(process)

    async def use_other_instance(self, step: str) -> bool:
        await self.app.add_spare()
        self._state.first_instance[step] = 1
        return self.app.instances > 1

    def sign(self, body: bytes, *secrets: str, age: int = 0) -> str:
        return sign(body, *secrets, timestamp=self._state.copy.now - age)

    def soon(self, seconds: float, act: Callable[[], Awaitable[object]]) -> None:
        async def wait() -> None:
            await asyncio.sleep(seconds)
            await act()

        self._state.spawn(wait())

    def end_within(self, seconds: float, lift: Callable[[], Awaitable[object]]) -> None:
        state = self._state
        if not (state.is_abridged and state.is_in_a_request):
            return self.soon(seconds, lift)
        timer = asyncio.get_running_loop().call_later(seconds, lambda: state.spawn(lift()))

        async def end() -> None:
            if not timer.cancelled():
                timer.cancel()
                await lift()

        return state.hooks.lift.append(end)
