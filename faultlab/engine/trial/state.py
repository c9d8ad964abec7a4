"""The state of a running trial, and the taps through which the app's doings enter its history."""

import asyncio
import itertools
import time
from collections import Counter
from collections.abc import AsyncIterator, Awaitable, Hashable
from contextlib import asynccontextmanager
from dataclasses import dataclass
from functools import partial
from typing import Literal

from faultlab.app import Action, AppError, Moment, Output
from faultlab.engine.outcome import QUICK, Care
from faultlab.engine.profile import AppProfile
from faultlab.engine.trial.app_copy import AppCopy
from faultlab.engine.trial.customer import Customer, Inbox
from faultlab.faults.controls import Call, CallHook, Hooks, Proceed, Visit
from faultlab.stories import Step
from faultlab.twin.truth import Truth
from faultlab.twin.wire import Reply, Request
from graders.history import Called, Entry, Exited, Hung, Leeway, Mailed, NotRestarted, StopReason, Wrote


class Stop(Exception):
    """The story cannot take this step with this app, or after what has happened."""

    def __init__(self, why: StopReason = "does not apply", leeway: Leeway = "none", detail: str = "") -> None:
        super().__init__(why)
        self.why, self.leeway, self.detail = why, leeway, detail


@dataclass(frozen=True)
class Promise:
    """A good card was offered, so the customer's gains should rise above `gains`."""

    customer: Customer
    gains: int


class TrialState:
    def __init__(self, copy: AppCopy, profile: AppProfile, care: Care = QUICK) -> None:
        self.copy, self.twin, self.manifest = copy, copy.twin, copy.manifest
        self.profile, self.care = profile, care
        self.history: list[Entry] = []
        self.hooks = Hooks()
        self.inbox: Inbox = []
        self.customers: dict[str, Customer] = {}
        self.step = ""
        self.done: list[Step] = []
        self.calm = True
        """No fault has struck, or all have been lifted for good."""
        self.probing = False
        """The faults have been lifted, to see that a new purchase works."""
        self.insists = False
        """The step worked with no fault, and nothing that struck since is a reason for it not to."""
        self.reading_facts = self.lost_events = self.hung = False
        self.lag = 0.0
        self.durations: list[float] = []
        self.answered, self.names_payable = set(profile.answered), set(profile.names_payable)
        self.stay_down = False
        self.dead = False
        self.promise: Promise | None = None
        self.visit: Visit | None = None
        self.handed: list[str] = []
        """The ids of the objects that Stripe's replies have brought to the app, in order."""
        self.job: asyncio.Task[Output] | None = None
        self.tasks: set[asyncio.Future[object]] = set()
        self.stirred = time.monotonic()
        """When a fault last struck or the app last took an event. Deadlines run from here."""
        self.progress = 0
        self._open: dict[int, str] = {}
        self._exchanges = itertools.count()
        self._seen: Counter[Hashable] = Counter()

    def customer(self, who: str) -> Customer:
        if who not in self.customers:
            self.customers[who] = self.copy.owners.enrol(Customer(who, self.inbox))
        return self.customers[who]

    def truth(self, customer: Customer) -> Truth:
        return Truth(self.twin, customer, {id: name for name, id in self.copy.prices.items()})

    def record(self, entry: Entry) -> None:
        self.history.append(entry)

    def nth(self, *key: Hashable) -> int:
        """Counts this occurrence within the step. A point is never named by its place in the run."""
        self._seen[self.step, key] += 1
        return self._seen[self.step, key]

    def spawn(self, work: Awaitable[object]) -> asyncio.Future[object]:
        task = asyncio.ensure_future(work)
        self.tasks.add(task)
        return task

    async def join(self) -> None:
        while self.tasks:
            task = next(iter(self.tasks))
            await task
            self.tasks.discard(task)

    async def revive(self) -> None:
        if self.stay_down or self.dead:
            return
        if self.copy.running and (exited := self.copy.app.processes.exited):
            self.record(Exited(exited))
        elif self.copy.running:
            return
        try:
            await self.copy.revive()
        except AppError as error:
            self.dead = True
            self.record(NotRestarted(self.step, error.message))
        self.stirred = time.monotonic()

    @asynccontextmanager
    async def exchange(self, cause: str, customer: Customer | None, *, typical: bool = True) -> AsyncIterator[None]:
        """One request to the app. What the app does meanwhile is put down to `cause`."""
        await self.revive()
        number, began = next(self._exchanges), time.monotonic()
        self._open[number] = cause
        self.copy.actor = customer or self.copy.actor
        try:
            yield
        finally:
            del self._open[number]
            self.progress += 1
            if self.calm and typical:
                self.durations.append(time.monotonic() - began)

    def note_hang(self, what: str, began: float) -> None:
        """With no fault that ends the trial, since each further request might hang as long."""
        if time.monotonic() - began >= self.copy.timeout - 0.1 and not self.hung:
            self.hung, self.dead = True, self.dead or self.calm
            self.record(Hung(self.step, what, self.copy.timeout))

    @property
    def _cause(self) -> str:
        return next(reversed(self._open.values()), "")

    @property
    def _overlapped(self) -> bool:
        return len(set(self._open.values())) > 1

    async def on_call(self, request: Request) -> Reply | None:
        route, cause, events = self.twin.route_of(request), self._cause, 0
        for_fact, overlapped = self.reading_facts and not cause, self._overlapped
        call = Call(self.step, route, self.nth(route), request, next(reversed(self._open), None))

        async def execute(fail: Literal["before", "after"] | None = None) -> Reply | None:
            nonlocal events
            before = len(self.twin.events)
            reply = self.copy.execute(request, fail)
            events = len(self.twin.events) - before
            return reply

        proceed: Proceed = execute
        for hook in self.hooks.call:
            proceed = partial(_through, hook, call, proceed)
        reply = await proceed()
        status = reply.status if reply else None
        replayed = reply is not None and "Idempotent-Replayed" in reply.headers
        keyed = "idempotency-key" in request.headers
        self.record(Called(call.step, route, call.nth, status, cause, replayed, keyed, events, for_fact, overlapped))
        self.progress += 1
        if reply is not None and isinstance(reply.body.get("id"), str):
            self.handed.append(reply.body["id"])
        return reply

    async def on_moment(self, moment: Moment) -> Action:
        if not self.copy.serving:
            return Action.PROCEED
        wrote = Wrote(
            self.step, moment.kind, moment.table, self.nth(moment.kind, moment.table), self._cause, self._overlapped
        )
        self.record(wrote)
        for hook in list(self.hooks.moment):
            if (action := await hook(wrote)) is not Action.PROCEED:
                return action
        return Action.PROCEED

    async def on_mail(self, recipient: str) -> bool:
        if recipient not in (customer.email for customer in self.customers.values()):
            return True
        taken = all(hook(self.step) for hook in self.hooks.mail)
        if taken:
            self.record(Mailed(self.step, self._cause, self._overlapped))
        return taken


async def _through(
    hook: CallHook, call: Call, inner: Proceed, fail: Literal["before", "after"] | None = None
) -> Reply | None:
    """Pass an outer fault's 500 on through an inner fault."""

    def proceed(fail_here: Literal["before", "after"] | None = None) -> Awaitable[Reply | None]:
        return inner(fail or fail_here)

    return await hook(call, proceed)
