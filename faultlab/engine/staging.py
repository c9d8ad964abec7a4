"""The engine's side of `Stage`: what faults can do in a trial."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, TypeVar

from faultlab.app import App
from faultlab.engine import races
from faultlab.engine.actions.payable import is_open, return_path
from faultlab.engine.courier import STRANGER, Courier
from faultlab.engine.customer import Customer
from faultlab.engine.plan import Plan
from faultlab.engine.scene import Scene
from faultlab.engine.settling import Settler
from faultlab.faults.fault import Fault
from faultlab.faults.stage import Move, Send, Unpaid
from faultlab.twin.core import Twin
from faultlab.twin.reissue import reissue
from graders.history import Missed, Struck

T = TypeVar("T")


class Staging:
    def __init__(
        self,
        plan: Plan,
        settler: Settler,
        next_step: Callable[[], Awaitable[object] | None],
        hold_factor: float,
    ) -> None:
        self._plan = plan
        self._settler = settler
        self._scene: Scene = settler.scene
        self._courier: Courier = settler.courier
        self._next_step = next_step
        self.hold_seconds = self._scene.lab.habits.race_seconds * hold_factor
        self.hooks = self._scene.hooks
        self.fired: set[int] = set()
        self.tied: set[str] = set()
        self.afterwards: list[Move] = []

    @property
    def twin(self) -> Twin:
        return self._scene.twin

    @property
    def app(self) -> App:
        return self._scene.lab.app

    def strike(self, fault: Fault, text: str, *, abrupt: bool = False) -> None:
        index = self._plan.faults.index(fault)
        self.fired.add(index)
        self._scene.record(Struck(index, text.rstrip(","), abrupt))
        self._scene.calm, self._scene.stirred = False, time.monotonic()

    def struck(self, fault: Fault) -> bool:
        return self._plan.faults.index(fault) in self.fired

    def miss(self, fault: Fault) -> None:
        self._scene.record(Missed(self._plan.faults.index(fault)))

    @property
    def sees_writes(self) -> bool:
        return self._scene.lab.habits.sees_writes

    def unpaid(self) -> Unpaid | None:
        for customer in self._scene.customers.values():
            if customer.unpaid and is_open(self.twin, customer.unpaid):
                path = return_path(self.twin.get(customer.unpaid) or {})
                return Unpaid(customer.unpaid, customer.who, customer.email, path)
        return None

    def payloads(self, twin: Twin, start: int) -> list[dict[str, Any]]:
        courier = self._courier
        return [courier.payload(twin, event) for event in twin.events[start:] if courier.listens_for(event)]

    @contextmanager
    def as_stranger(self, *, delivered: bool = True) -> Iterator[None]:
        lab = self._scene.lab
        lab.sync()
        first = len(self.twin.events)
        yield
        lab.sync(Customer(STRANGER, self._scene.inbox if delivered else []))
        if not delivered:
            self._scene.inbox.clear()
            for event in filter(self._courier.listens_for, self.twin.events[first:]):
                self.twin.mark_delivery(event.id, False)

    def tie(self, step: str) -> None:
        self.tied.add(step)

    def defer(self, move: Move, *, first: bool = False) -> None:
        deferred = self._courier.deferred
        deferred.insert(0 if first else len(deferred), move)

    def after_settling(self, move: Move) -> None:
        self.afterwards.append(move)

    def reissue(self, send: Send) -> Send:
        lab = self._scene.lab
        lab.sync()
        event = reissue(self.twin, send.payload["id"])
        lab.pass_over_events()
        return replace(send, payload=self._courier.payload(self.twin, event))

    def lose_events(self) -> None:
        self._settler.lost_events = True

    async def play(self, move: Move, *, timeout: float | None = None) -> bool:
        return await self._courier.play(move, timeout=timeout)

    async def together(self, fault: Fault, *acts: Callable[[], Awaitable[T]]) -> list[T]:
        results, held = await races.together(self._scene, acts, self.hold_seconds)
        if not held:
            self.miss(fault)
        return results

    async def overtake(self, fault: Fault, held: str, *, next_step: bool) -> None:
        self._courier.collect()
        work = self._next_step() if next_step else self._courier.pump() if self._courier.due else None
        if work is not None:
            self.strike(fault, f"{held} is held back")
            await races.until_stalled(self._scene, self._scene.spawn(work), 2 * self.hold_seconds)
            self.strike(fault, f"{held} goes through")

    async def crash(self, *, stay_down: bool = False) -> None:
        if job := self._scene.job:
            job.cancel()
            await asyncio.wait([job])
        else:
            self._scene.stay_down = stay_down
            await self._scene.lab.kill()

    def soon(self, seconds: float, act: Callable[[], Awaitable[object]]) -> None:
        async def wait() -> None:
            await asyncio.sleep(seconds)
            await act()

        self._scene.spawn(wait())
