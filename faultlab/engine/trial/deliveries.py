"""Plays Stripe's side of the webhook, and the customer's way back to the return page."""

import asyncio
import time
from collections import Counter, deque
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import filterfalse
from operator import not_

from faultlab import waits
from faultlab.engine.trial import in_page, sessions
from faultlab.engine.trial.browser import Page
from faultlab.engine.trial.state import TrialState
from faultlab.engine.trial.wording import brief
from faultlab.faults.controls import Do, Move, Send, Visit, at_endpoint
from faultlab.manifest import fill
from faultlab.twin import late, thin
from faultlab.twin.core import Event
from faultlab.twin.endpoints import subject
from graders.history import RETURN_PAGE, STRANGER, Delivered, Flooded, Unheard, Visited, refused
from graders.rules.limits import TOO_MANY_REQUESTS, limited
from webhook_replayer.delivery import encode, post
from webhook_replayer.signing import sign

CUSTOMER_ATTEMPTS = 3
_MOST_EVENTS = 3000
_COMPLETIONS = ("checkout.session.completed", "checkout.session.async_payment_succeeded")


@dataclass
class _Refusal:
    send: Send
    attempts: int = 1
    due: float = 0.0


class Deliveries:
    def __init__(self, state: TrialState, is_wanted: Callable[[Send], bool] = bool) -> None:
        self._state, self._is_wanted = state, is_wanted
        self._copy = state.copy
        self.due: deque[Move] = deque()
        self.deferred: deque[Move] = deque()
        self._refused: list[_Refusal] = []
        self._limited: set[str] = set()
        """Events that the app's rate limiter turned away last time. It has not seen them yet."""
        self._collected = 0
        self._owed: dict[str, set[str]] = {}
        """By event, the endpoints that have yet to accept it."""
        self._warns_of_connect = bool(self._copy.endpoints) and not any(it.connect for it in state.manifest.webhooks)
        self._attempts: Counter[tuple[str, str | None]] = Counter()

    def listens_for(self, event: Event) -> bool:
        return any(it.interest.takes_snapshot(event) for it in self._copy.endpoints.values())

    def collect(self) -> None:
        """Turn new events, and a pending return visit, into moves, as the faults arrange them."""
        state = self._state
        self._copy.sync()
        moves: list[Move] = []
        for event, owner in state.inbox:
            moves += self._sends(event, "another person's" if owner and owner.who == STRANGER else "")
        state.inbox.clear()
        if state.visit is not None:
            moves.append(state.visit)
            state.visit = None
        for hook in state.hooks.arrange:
            moves = hook(state.step, moves)
        self.due.extend(moves)

    def _sends(self, event: Event, note: str) -> list[Send]:
        state = self._state
        if self.listens_for(event):
            state.twin.mark_delivery(event.id, False)
        due = [(label, it) for label, to in self._copy.endpoints.items() for it in self._copy.payloads(to, event)]
        if event.account and self._warns_of_connect and not due:
            self._warns_of_connect = False
            state.record(Unheard(event.type))
        if not (due and self._has_room()):
            return []
        self._owed[event.id] = {label for label, payload in due if payload["id"] == event.id}
        sends = [
            Send(payload, state.step, state.nth(at_endpoint(payload["type"], label), note), note, endpoint=label)
            for label, payload in due
        ]
        for send in filterfalse(self._is_wanted, sends):
            self._note_accepted(send)
        return list(filter(self._is_wanted, sends))

    def _has_room(self) -> bool:
        self._collected += 1
        if self._collected == _MOST_EVENTS:
            self._state.record(Flooded(_MOST_EVENTS))
        return self._collected < _MOST_EVENTS

    async def pump(self) -> bool:
        """Make every move that is due, and those that follow from them. Says whether there was any."""
        self._collect_next()
        moved = bool(self.due)
        while self.due and not self._state.dead:
            move = self.due.popleft()
            if isinstance(move, Visit) and not self.due and late.catch_up(self._state.twin):
                # Only a fault lets the return page come before one of the payment's events.
                self.collect()
                self.due.append(move)
                continue
            await self.play(move)
            if not self.due:
                self._collect_next()
        return moved

    def _collect_next(self) -> None:
        """An asynchronous capture finishes once the payment's first events are in, as it tends to at Stripe."""
        if self._state.hooks.arrange:
            # A fault that rearranges a step's events needs them all at once.
            late.catch_up(self._state.twin)
        self.collect()
        if not self.due and late.catch_up(self._state.twin):
            self.collect()

    async def play(self, move: Move, *, timeout: float | None = None) -> bool:
        if isinstance(move, Do):
            await move.act()
            return True
        if isinstance(move, Visit):
            return await self._visit(move)
        accepted = await self._state.in_turns(partial(self._attempt, move, timeout), not_)
        if not accepted and (move.genuine or move.id in self._limited):
            self._refused.append(_Refusal(move))
        return accepted

    async def _attempt(self, send: Send, timeout: float | None = None) -> bool:
        copy, state, event = self._copy, self._state, send.id
        endpoint = copy.endpoints[send.endpoint]
        path = fill(endpoint.path, copy.app.values)
        body = encode(send.payload)
        owner = copy.owners.of(about := subject(send.payload).get("id"))
        # A duplicate or a retry goes to another instance than the attempt before it.
        prefers = state.first_instance.get(send.step, 0) + self._attempts[send.type, about]
        self._attempts[send.type, about] += 1
        async with state.exchange(send.type, owner, prefers=prefers) as instance:
            signature = send.seal(body) if send.seal else sign(body, endpoint.secret, timestamp=copy.now)
            url = copy.app.values["app_url"] + path
            began, usual = time.monotonic(), state.profile.settle if state.hung else copy.timeout
            answer = await post(copy.webhook_sessions[instance], url, body, signature, timeout or usual)
        detail = "" if answer.accepted else brief(answer.text)
        unwanted = state.profile.has_no_use_for(send.type, answer.status)
        (self._limited.add if answer.status == TOO_MANY_REQUESTS else self._limited.discard)(event)
        state.record(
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
                self._completes(send),
                send.type in state.profile.accepts and all(send.type != it[0] for it in state.profile.refuses),
            )
        )
        if answer.status is None:
            state.note_hang(f"POST {path} for {send.payload['type']}", began)
        if answer.accepted:
            state.stirred = time.monotonic()
            if send.genuine:
                self._note_accepted(send)
        return answer.accepted

    def _completes(self, send: Send) -> bool:
        if send.note or send.payload["type"].removeprefix("v1.") not in _COMPLETIONS:
            return False
        world = self._state.twin.world
        event = world.events[world.event_positions[thin.source_id(send.payload["id"])]]
        return bool(event.view["payment_status"] != "unpaid")

    def _note_accepted(self, send: Send) -> None:
        owed = self._owed.get(send.payload["id"], set())
        owed.discard(send.endpoint)
        if not owed:
            self._state.twin.mark_delivery(send.payload["id"], True)

    async def _visit(self, visit: Visit) -> bool:
        for _ in range(CUSTOMER_ATTEMPTS):
            page = await self._state.in_turns(partial(self._load, visit), lambda it: bool(it and it.worth_retrying))
            if page is None:
                return True
            if not await wait_if_limited(self._state, page) and not page.worth_retrying:
                break
            if self._state.stay_down or self._state.hung:
                break
        return page is not None and page.ok

    async def _load(self, visit: Visit) -> Page | None:
        customer = self._state.customer(visit.who)
        await sessions.renew(self._state, customer)
        async with self._state.exchange(RETURN_PAGE, customer) as instance:
            began = time.monotonic()
            page = await in_page.load(self._state, customer, visit, instance)
        if page is not None:
            self._state.record(Visited(visit.step, visit.who, page.status))
            if page.status is None:
                self._state.note_hang("the return page", began)
        return page

    async def retry(self, *, every: bool = False) -> None:
        """Stripe's retries, spread over wall time because the app's leases and back-offs run on its own clock."""
        for refusal in [it for it in self._refused if every or it.due <= time.monotonic()]:
            if self._state.dead:
                return
            send = refusal.send
            if await self._attempt(send) or not (send.genuine or send.id in self._limited):
                self._refused.remove(refusal)
            else:
                refusal.attempts += 1
                pause = min(waits.FIRST_RETRY * 2**refusal.attempts, self._state.profile.settle * waits.RETRY_SHARE)
                refusal.due = time.monotonic() + pause

    @property
    def waiting(self) -> bool:
        """Whether an event that the app may yet accept is still refused."""
        usual = {it[:2] for it in self._state.profile.refuses}
        last = refused(self._state.history) if self._refused else ()
        return bool(self._limited) or any(not it.unwanted and (it.type, it.note) not in usual for it in last)

    @property
    def is_done(self) -> bool:
        """Whether there is nothing left to send, now or at the deadline."""
        return not (self._refused or self.due or self.deferred or self._state.inbox)


async def wait_if_limited(state: TrialState, page: Page) -> bool:
    """Wait as long as the app's own rate limiter asks, if that is short. Says whether to try again."""
    if page.status != TOO_MANY_REQUESTS or not limited(state.history) or page.retry_after > waits.LONGEST_RETRY_AFTER:
        return False
    await asyncio.sleep(page.retry_after)
    return True
