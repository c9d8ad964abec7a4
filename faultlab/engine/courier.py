"""Plays Stripe's side of the webhook, and the customer's way back to the return page."""

import asyncio
import time
from collections import deque
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Any

from faultlab.engine.browser import Page
from faultlab.engine.facts import brief
from faultlab.engine.scene import Scene
from faultlab.faults.stage import Do, Move, Send, Visit
from faultlab.manifest import fill
from faultlab.twin.core import Event, Twin
from graders.evidence import RETURN_PAGE
from graders.history import Delivered, Noted, Visited
from graders.rules.limits import TOO_MANY_REQUESTS, limited
from webhook_replayer.delivery import encode, post
from webhook_replayer.signing import sign

STRANGER = "stranger"
CUSTOMER_ATTEMPTS = 3
_MOST_EVENTS = 3000
_LONGEST_RETRY_AFTER = 5


@dataclass
class _Refusal:
    send: Send
    attempts: int = 1
    due: float = 0.0


class Courier:
    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        self._lab = scene.lab
        self.due: deque[Move] = deque()
        self.deferred: deque[Move] = deque()
        self._refused: list[_Refusal] = []
        self._accepted: set[str] = set()
        self._limited: set[str] = set()
        """Events that the app's rate limiter turned away last time. It has not seen them yet."""
        self._collected = 0

    def listens_for(self, event: Event) -> bool:
        webhook = self._lab.manifest.webhook
        return webhook is not None and any(fnmatchcase(event.type, pattern) for pattern in webhook.events)

    def payload(self, twin: Twin, event: Event) -> dict[str, Any]:
        return twin.payload(event, self._lab.payload_version)

    def collect(self) -> None:
        """Turn new events, and a pending return visit, into moves, as the faults arrange them."""
        scene = self._scene
        self._lab.sync()
        moves: list[Move] = []
        for event, owner in scene.inbox:
            if self.listens_for(event) and self._has_room():
                scene.twin.mark_delivery(event.id, False)
                note = "another person's" if owner and owner.who == STRANGER else ""
                nth = scene.nth(event.type, note)
                moves.append(Send(self.payload(scene.twin, event), scene.step, nth, note))
        scene.inbox.clear()
        if scene.visit is not None:
            moves.append(scene.visit)
            scene.visit = None
        for hook in scene.hooks.arrange:
            moves = hook(scene.step, moves)
        self.due.extend(moves)

    def _has_room(self) -> bool:
        self._collected += 1
        if self._collected == _MOST_EVENTS:
            text = f"The app made {_MOST_EVENTS} events in one trial; does a handler trigger its own event?"
            self._scene.record(Noted("blocked", text))
        return self._collected < _MOST_EVENTS

    async def pump(self) -> bool:
        """Make every move that is due, and those that follow from them. Says whether there was any."""
        self.collect()
        moved = bool(self.due)
        while self.due and not self._scene.dead:
            await self.play(self.due.popleft())
            if not self.due:
                self.collect()
        return moved

    async def play(self, move: Move, *, timeout: float | None = None) -> bool:
        if isinstance(move, Do):
            await move.act()
            return True
        if isinstance(move, Visit):
            return await self._visit(move)
        accepted = await self._attempt(move, timeout)
        if not accepted and (move.genuine or move.payload["id"] in self._limited):
            self._refused.append(_Refusal(move))
        return accepted

    async def _attempt(self, send: Send, timeout: float | None = None) -> bool:
        lab, scene, event = self._lab, self._scene, send.payload["id"]
        assert lab.manifest.webhook is not None
        path = fill(lab.manifest.webhook.path.removeprefix("{app_url}"), lab.app.values)
        body = encode(send.payload)
        owner = lab.owners.of(send.payload["data"]["object"].get("id"))
        async with scene.exchange(send.type, owner):
            signature = send.seal(body) if send.seal else sign(body, lab.app.values["webhook_secret"])
            url = lab.app.values["app_url"] + path
            began, usual = time.monotonic(), lab.habits.settle if scene.hung else lab.habits.timeout
            answer = await post(lab.deliveries, url, body, signature, timeout or usual)
        detail = "" if answer.accepted else brief(answer.text)
        unwanted = answer.status in lab.habits.refuses_with and send.type not in lab.habits.accepts
        (self._limited.add if answer.status == TOO_MANY_REQUESTS else self._limited.discard)(event)
        scene.record(
            Delivered(
                send.step,
                send.type,
                event,
                answer.status,
                send.nth,
                send.note,
                send.genuine,
                detail,
                send.payload,
                unwanted,
            )
        )
        if answer.status is None:
            scene.note_hang(f"POST {path} for {send.type}", began)
        if answer.accepted:
            scene.stirred = time.monotonic()
            if send.genuine:
                self._accepted.add(event)
                scene.twin.mark_delivery(event, True)
        return answer.accepted

    async def _visit(self, visit: Visit) -> bool:
        customer = self._scene.customer(visit.who)
        for _ in range(CUSTOMER_ATTEMPTS):
            async with self._scene.exchange(RETURN_PAGE, customer):
                began = time.monotonic()
                page = await self._lab.browser.fetch("GET", visit.path, customer.cookies)
            self._scene.record(Visited(visit.step, visit.who, page.status))
            if page.status is None:
                self._scene.note_hang("the return page", began)
            if not await wait_if_limited(self._scene, page) and not page.worth_retrying:
                break
            if self._scene.stay_down or self._scene.hung:
                break
        return page.ok

    async def retry(self, *, every: bool = False) -> None:
        """Stripe's retries, spread over wall time because the app's leases and back-offs run on its own clock."""
        for refusal in [it for it in self._refused if every or it.due <= time.monotonic()]:
            if self._scene.dead:
                return
            send = refusal.send
            if await self._attempt(send) or not (send.genuine or send.payload["id"] in self._limited):
                self._refused.remove(refusal)
            else:
                refusal.attempts += 1
                pause = min(0.01 * 2**refusal.attempts, self._lab.habits.settle / 6)
                refusal.due = time.monotonic() + pause

    def _awaited(self) -> set[tuple[str, str]]:
        unaccepted = (it.send for it in self._refused if it.send.payload["id"] not in self._accepted)
        return {(send.type, send.note) for send in unaccepted} - self._lab.habits.refuses

    @property
    def waiting(self) -> bool:
        """Whether an event that the app may yet accept is still refused."""
        return bool(self._awaited() or self._limited)

    @property
    def is_done(self) -> bool:
        """Whether there is nothing left to send, now or at the deadline."""
        return not (self._refused or self.due or self.deferred or self._scene.inbox)

    def give_up(self) -> None:
        """The facts are right without these events, so no later trial need wait for their like."""
        if not self._limited:
            self._lab.habits.refuses |= self._awaited()


async def wait_if_limited(scene: Scene, page: Page) -> bool:
    """Wait as long as the app's own rate limiter asks, if that is short. Says whether to try again."""
    if page.status != TOO_MANY_REQUESTS or not limited(scene.history) or page.retry_after > _LONGEST_RETRY_AFTER:
        return False
    await asyncio.sleep(page.retry_after)
    return True
