"""What a fault can see and do in a running trial."""

import re
from collections.abc import Awaitable, Callable, Hashable
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol, TypeVar

from faultlab.app import Action, App
from faultlab.stories import Step
from faultlab.twin.core import Twin
from faultlab.twin.wire import Reply, Request
from graders.history import CalledOut, Wrote

T = TypeVar("T")


def at_endpoint(what: str, endpoint: str) -> str:
    """Where an app has several endpoints, points and histories say which, as in `invoice.paid at /hooks`."""
    return f"{what} at {endpoint}".lstrip() if endpoint else what


def split_endpoint(name: str) -> tuple[str, str]:
    what, *endpoint = re.split(r"(?:^| )at ", name, maxsplit=1)
    return what, "".join(endpoint)


@dataclass(frozen=True)
class Send:
    """Deliver an event. Stripe tries a genuine one again until it is accepted."""

    payload: dict[str, Any]
    step: str
    nth: int = 1
    note: str = ""
    genuine: bool = True
    seal: Callable[[bytes], str | None] | None = None
    """Makes the signature header in place of Stripe's usual one."""
    endpoint: str = ""
    """Its label."""

    @property
    def type(self) -> str:
        return at_endpoint(self.payload["type"], self.endpoint)

    @property
    def id(self) -> str:
        return at_endpoint(self.payload["id"], self.endpoint)


@dataclass(frozen=True)
class Visit:
    """The customer loads the return page."""

    step: str
    who: str
    path: str


@dataclass(frozen=True)
class Do:
    """Anything else that a fault wants done at this place in the order."""

    act: Callable[[], Awaitable[object]]


Move = Send | Visit | Do


@dataclass(frozen=True)
class Call:
    """A call from the app that has reached Stripe and is not yet answered."""

    step: str
    route: str
    nth: int
    request: Request
    exchange: int | None
    """The request to the app that was open at the time; None for a call made in the background."""


class Proceed(Protocol):
    def __call__(self, fail: Literal["before", "after"] | None = None, /) -> Awaitable[Reply | None]: ...


CallHook = Callable[[Call, Proceed], Awaitable[Reply | None]]


Ending = Literal["answer", "error", "drop"]
OutsideHook = Callable[[CalledOut, Callable[[], object]], Awaitable[Ending | None]]


class Attempt(Protocol):
    """One try at a step of the manifest."""

    @property
    def ok(self) -> bool: ...


A = TypeVar("A", bound=Attempt)


class RequestHook(Protocol):
    def __call__(self, step: str, send: Callable[[], Awaitable[A]]) -> Awaitable[A]: ...


@dataclass
class Hooks:
    before_step: list[Callable[[Step], Awaitable[None]]] = field(default_factory=list)
    request: list[RequestHook] = field(default_factory=list)
    arrange: list[Callable[[str, list[Move]], list[Move]]] = field(default_factory=list)
    """Given a step's name and the moves that are due, returns the moves to make."""
    call: list[CallHook] = field(default_factory=list)
    """Wraps a call to Stripe. Returning None drops the connection."""
    moment: list[Callable[[Wrote], Awaitable[Action]]] = field(default_factory=list)
    mail: list[Callable[[str], bool]] = field(default_factory=list)
    """Given the step's name, returns whether the mail server takes the message."""
    outside: list[OutsideHook] = field(default_factory=list)
    """Given a call to another service and what makes it take effect, returns how it ends, or None to let it be."""
    lift: list[Callable[[], Awaitable[object]]] = field(default_factory=list)
    """Run whenever settling begins."""


@dataclass(frozen=True)
class Unpaid:
    """A customer's real checkout or intent, still open."""

    id: str
    who: str
    email: str
    return_path: str | None


class TrialControls(Protocol):
    hooks: Hooks

    @property
    def twin(self) -> Twin: ...

    @property
    def app(self) -> App: ...

    def strike(self, fault: Hashable, text: str, *, abrupt: bool = False) -> None:
        """Record that the fault fired. One that never does proves nothing."""

    def struck(self, fault: Hashable) -> bool: ...

    def has_turn(self, fault: Hashable) -> bool:
        """Whether it may strike now. Where several fail the same request, each has an attempt to itself."""

    def miss(self, fault: Hashable) -> None:
        """Record that the fault may have come too late to matter. A failure still counts, and a pass does not."""

    @property
    def sees_writes(self) -> bool:
        """Whether the app's state changes only at moments that can be held."""

    @property
    def hold_seconds(self) -> float:
        """Long enough for a request to get as far as its next write, call or answer."""

    @property
    def sdk_back_off(self) -> float:
        """How long the app's SDK may sleep between its retries."""

    def unpaid(self) -> Unpaid | None:
        """What the acting customer has yet to pay."""

    def payloads(self, twin: Twin, start: int, endpoint: str) -> list[dict[str, Any]]:
        """The events of `twin` from index `start` on, of whichever account, if the endpoint listens for their types."""

    def secret(self, endpoint: str) -> str: ...

    def as_stranger(self, *, delivered: bool = True) -> AbstractContextManager[None]:
        """What is made in the twin meanwhile belongs to no customer of the app."""

    async def watch_stranger(self) -> str:
        """A new address, whose facts must stay those of someone who has bought nothing from the app."""

    def tie(self, step: str) -> None:
        """Let the step happen in the same second as the one before it."""

    def defer(self, move: Move, *, first: bool = False) -> None:
        """Keep a move until the story's last step is done."""

    def after_settling(self, move: Move) -> None:
        """Keep a move until the story is over and the app has settled."""

    def reissue(self, send: Send) -> Send:
        """The same news as a second event, with an id of its own."""

    def lose_events(self) -> None:
        """Say that some events are given up for good, so that only `reconcile` can make up for them."""

    async def play(self, move: Move, *, timeout: float | None = None) -> bool:
        """Make a move now, and say whether the app answered it well."""

    async def together(self, fault: Hashable, *acts: Callable[[], Awaitable[T]]) -> list[T]:
        """Run requests at once, holding the app's writes and API calls until all are inside.

        If nothing could be held, the fault has missed.
        """

    async def overtake(self, fault: Hashable, held: str, *, next_step: bool) -> None:
        """Let what is due go ahead of what is `held`: the rest of this step's moves, or the next step.

        The fault strikes if anything was due. Returns when that is done or has stalled, since a
        correct app may be waiting on a lock.
        """

    async def alongside(self, work: Awaitable[object]) -> None:
        """Start the work, and return when it is done or has stalled."""

    async def until_idle(self) -> None:
        """Wait while the app goes on working, for as long as a request may be held."""

    async def crash(self, process: str = "", *, stay_down: bool = False) -> None:
        """SIGKILL the app, or one of its processes. It is started again when next needed.

        With `stay_down`, that is only for settling.
        """

    async def use_other_instance(self, step: str) -> bool:
        """Send the step's events to the second instance, which is started if need be. Says whether there is one."""

    def sign(self, body: bytes, *secrets: str, age: int = 0) -> str:
        """A signature header, made `age` seconds ago by the app's clock."""

    def soon(self, seconds: float, act: Callable[[], Awaitable[object]]) -> None:
        """Run `act` after a while. The trial does not settle before it has."""

    def end_within(self, seconds: float, lift: Callable[[], Awaitable[object]]) -> None:
        """Like `soon`, but in an abridged trial no later than the step's last answer."""
