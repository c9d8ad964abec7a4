"""The state of a running trial, and the taps through which the app's doings enter its history."""

import asyncio
import itertools
import time
from collections import Counter
from collections.abc import AsyncIterator, Awaitable, Callable, Hashable
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Literal, TypeVar

from faultlab import waits
from faultlab.app import Action, AppError, Moment, Output, OutsideCall
from faultlab.engine.outcome import QUICK, Care
from faultlab.engine.profile import AppProfile
from faultlab.engine.trial.app_copy import AppCopy
from faultlab.engine.trial.customer import Customer, Inbox
from faultlab.engine.trial.taking_turns import Turns
from faultlab.faults.controls import Call, CallHook, Ending, Hooks, Proceed, Visit
from faultlab.stories import Step
from faultlab.twin.truth import Truth
from faultlab.twin.wire import Reply, Request
from graders.history import Called, CalledOut, Entry, Exited, Hung, Leeway, Mailed, NotRestarted, StopReason, Wrote

T = TypeVar("T")

_EXITS_THAT_EARN_TIME = 3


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
        self.stranger: tuple[Customer, dict[str, Any]] | None = None
        """Someone who buys another product, and what their facts read before that."""
        self.step = ""
        self.signing_up = False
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
        self.disrupted = False
        """A fault has struck, or a seller was restricted, which may make the app fail a piece of work."""
        self.began = copy.now
        self.may_move_clock = self.follows_story = False
        """Whether the app's clock may be moved at all, and whether it goes with the story's jumps."""
        self.before_clock_moves: Callable[[], Awaitable[None]] = partial(asyncio.sleep, 0)
        self.skipped = 0
        """How many seconds the app's clock has been put forward."""
        self.cron_times: dict[str, int] = {}
        self.first_instance: dict[str, int] = {}
        """By step, the instance that is the first to get its events."""
        self.on_record: Callable[[Entry], None] | None = None
        self.on_exchange: Callable[[int, str | None], None] | None = None
        """Gets its number and its cause as it begins, and None for the cause as it ends."""
        self.restricted: list[str] = []
        """The connected accounts that cannot be paid for now. The trial does not settle meanwhile."""
        self.unseen_work = ""
        """The latest step that the app must finish with before the next, though no fact need show when it has."""
        self.unjudged: set[str] = set()
        """Facts whose `expect` was not written for what has happened, whoever they are read for."""
        self.spoils = False
        """Something has happened to an account that later trials would share."""
        self.turns = Turns()
        self._busy: Counter[int] = Counter()
        self._open: dict[int, str] = {}
        self._exchanges = itertools.count()
        self._seen: Counter[Hashable] = Counter()

    def customer(self, who: str) -> Customer:
        if who not in self.customers:
            self.customers[who] = self.copy.owners.enrol(Customer(who, self.inbox))
        return self.customers[who]

    def truth(self, customer: Customer) -> Truth:
        return Truth(self.twin, customer, {id: name for name, id in self.copy.prices.items()})

    def dashboard(self, method: str, path: str, params: dict[str, Any] | None = None) -> dict[str, Any]:
        """Act from the Dashboard of the account that holds what the path or the parameters name."""
        named = (it for it in (*path.split("/"), *(params or {}).values()) if isinstance(it, str))
        account = next(filter(None, map(self.twin.world.account_of, named)), None)
        return self.twin.call(method, path, params, account=account)

    def record(self, entry: Entry) -> None:
        if self.on_record:
            self.on_record(entry)
        self.history.append(entry)

    def nth(self, *key: Hashable) -> int:
        """Counts this occurrence within the step. A point is never named by its place in the run."""
        self._seen[self.step, key] += 1
        return self._seen[self.step, key]

    async def in_turns(self, send: Callable[[], Awaitable[T]], failed: Callable[[T], bool]) -> T:
        """Once, or once for each of the faults that take turns at it. Each finds its point as if it were the first."""
        seen = self._seen.copy() if self.turns.are_taken_in(self.step) else self._seen
        while failed(result := await send()) and self.turns.go_on(self.step):
            self._seen = seen.copy()
        return result

    def spawn(self, work: Awaitable[object]) -> asyncio.Future[object]:
        task = asyncio.ensure_future(work)
        self.tasks.add(task)
        return task

    async def join(self) -> None:
        while self.tasks:
            task = next(iter(self.tasks))
            await task
            self.tasks.discard(task)

    @property
    def activity(self) -> tuple[int, int, int]:
        """Changes whenever the app is seen to do anything."""
        return self.progress, len(self.history), self.copy.calls

    @property
    def timers_move(self) -> bool:
        """Whether the app's sleeps and timers end as its clock is put forward."""
        return not self.profile.why_clock_stays and bool(self.copy.app.shell.shims & {"python-sdk", "node-sdk"})

    def workers_ready_at(self, *, at_most: bool) -> float:
        started = self.copy.app.processes.worker_started
        return started + self.profile.start_lag * waits.WORKER_START_IN_LAGS[at_most]

    async def revive(self, *, expected: bool = False) -> None:
        """`expected`: a process that has ended was given cause to, as an idle worker is by hours that pass."""
        if self.stay_down or self.dead:
            return
        earns_time = True
        if self.copy.running and (exited := self.copy.app.processes.exited):
            self.history += [] if expected else [Exited(exited)]
            # An event that ends the app at each of Stripe's retries must not put the deadline off for ever.
            earns_time = expected or self.nth(Exited) <= _EXITS_THAT_EARN_TIME
        elif self.copy.running and self.copy.is_whole:
            return
        try:
            await self.copy.revive()
        except AppError as error:
            self.dead = True
            self.record(NotRestarted(self.step, error.message))
        self.stirred = time.monotonic() if earns_time else self.stirred

    @asynccontextmanager
    async def exchange(
        self, cause: str, customer: Customer | None, *, typical: bool = True, prefers: int = 0
    ) -> AsyncIterator[int]:
        """One request to the app. What the app does meanwhile is put down to `cause`.

        Gives the instance to send it to: the least busy, so that racing requests go to different ones.
        """
        await self.revive()
        count = self.copy.app.instances or 1
        instance = min(((prefers + it) % count for it in range(count)), key=self._busy.__getitem__)
        self._busy[instance] += 1
        number, began = next(self._exchanges), time.monotonic()
        self._open[number] = cause
        self.copy.actor = customer or self.copy.actor
        if self.on_exchange:
            self.on_exchange(number, cause)
        try:
            yield instance
            if self.care.pace:
                await asyncio.sleep(self.care.pace)
        finally:
            if self.on_exchange:
                self.on_exchange(number, None)
            self._busy[instance] -= 1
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
    def is_abridged(self) -> bool:
        return self.care.abridged and self.profile.abridges

    @property
    def is_in_a_request(self) -> bool:
        return bool(self._open)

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

    def watch_writes(self, watched: bool) -> None:
        for database in self.copy.app.databases:
            if database.can_fault:
                database.gate = partial(self._on_moment, database.link) if watched else None

    async def _on_moment(self, link: str, moment: Moment) -> Action:
        if not self.copy.serving:
            return Action.PROCEED
        nth = self.nth(moment.kind, moment.table)
        wrote = Wrote(self.step, moment.kind, moment.table, nth, self._cause, self._overlapped, link)
        self.record(wrote)
        for hook in list(self.hooks.moment):
            if (action := await hook(wrote)) is not Action.PROCEED:
                return action
        return Action.PROCEED

    async def on_outside_call(self, call: OutsideCall, take_effect: Callable[[], bool]) -> Ending:
        owner = self.copy.owners.named_in(call.text)
        if not self.copy.serving or (owner and owner.inbox is not self.inbox):
            take_effect()
            return "answer"
        made = CalledOut(
            *(self.step, call.route, self.nth(call.route), "answer" if call.known else "refused"),
            cause=self._cause,
            overlapped=self._overlapped,
            offers_key=call.offers_key,
            is_mail=call.is_mail,
            signing_up=self.signing_up,
            dispensable=call.route in self.profile.goes_without,
        )
        self.record(made)

        def note(**changes: Any) -> None:
            nonlocal made
            place = next(at for at in reversed(range(len(self.history))) if self.history[at] is made)
            self.history[place] = made = replace(made, **changes)

        for hook in list(self.hooks.outside) if call.known else ():
            if ending := await hook(made, lambda: note(took_effect=take_effect(), ending="drop")):
                note(ending=ending)
                return ending
        note(took_effect=take_effect())
        self.progress += 1
        return "answer"

    async def on_mail(self, recipient: str) -> bool:
        if self.signing_up or recipient not in (customer.email for customer in self.customers.values()):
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
