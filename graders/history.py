"""All that happened in a trial, in order. Plain data, so that a stored trial can be graded again."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, TypeVar


@dataclass(frozen=True)
class Acted:
    """A step of the story was taken."""

    step: str
    who: str
    text: str
    entry: Literal["acted"] = "acted"


@dataclass(frozen=True)
class Requested:
    """One attempt at one of the manifest's steps. `status` is None when no answer came."""

    step: str
    who: str
    name: str
    status: int | None
    purchase: str | None = None
    """Set when the request carries `{purchase}`, so that the app can tell a retry from a new wish."""
    detail: str = ""
    entry: Literal["requested"] = "requested"


@dataclass(frozen=True)
class Opened:
    """The step left the customer with a checkout or an intent that is not yet paid."""

    step: str
    who: str
    return_page: bool = False
    at_stripe: str = ""
    """`buy` or `subscribe`, if that began on Stripe's side, with no request to the app."""
    entry: Literal["opened"] = "opened"


@dataclass(frozen=True)
class Visited:
    """The customer loaded the return page."""

    step: str
    who: str
    status: int | None
    entry: Literal["visited"] = "visited"


@dataclass(frozen=True)
class Called:
    """The app called Stripe. `status` is None when the reply was lost."""

    step: str
    route: str
    nth: int
    status: int | None
    cause: str = ""
    """What the app was answering: a step's name, an event's type, `return`, or nothing."""
    replayed: bool = False
    keyed: bool = False
    events: int = 0
    for_fact: bool = False
    """Made while a fact was being read, so perhaps only to answer that."""
    entry: Literal["called"] = "called"


@dataclass(frozen=True)
class Wrote:
    """The app reached a `write`, `commit` or `committed` moment in its database."""

    step: str
    moment: str
    table: str
    nth: int
    cause: str = ""
    entry: Literal["wrote"] = "wrote"


@dataclass(frozen=True)
class Mailed:
    step: str
    cause: str = ""
    entry: Literal["mailed"] = "mailed"


@dataclass(frozen=True)
class Delivered:
    """One attempt to deliver an event. `step` is the step that caused the event."""

    step: str
    type: str
    event: str
    status: int | None
    nth: int = 1
    note: str = ""
    genuine: bool = True
    """False for a forgery, which the app is right to refuse."""
    detail: str = ""
    payload: Mapping[str, Any] | None = field(default=None, compare=False, repr=False)
    unwanted: bool = False
    """Refused as the app refuses, with no fault, the events that it has no use for."""
    entry: Literal["delivered"] = "delivered"

    @property
    def accepted(self) -> bool:
        return self.status is not None and 200 <= self.status < 300


@dataclass(frozen=True)
class Struck:
    """A fault fired. `index` is its place in the plan."""

    index: int
    text: str
    abrupt: bool = False
    """A crash or a database fault: the app may have had no way to record what it had just done."""
    entry: Literal["struck"] = "struck"


@dataclass(frozen=True)
class Missed:
    """A race or a crash was set off, but nothing held the app at the moment that it aimed for."""

    index: int
    entry: Literal["missed"] = "missed"


@dataclass(frozen=True)
class Reading:
    """One fact, beside what it should be."""

    fact: str
    actual: Any = None
    allowed: tuple[Any, ...] = ()
    """The right values, the usual one first. Empty when there is nothing to compare with."""
    error: str | None = None
    mail: bool = False


@dataclass(frozen=True)
class Movement:
    """Money that still stands moved at Stripe, or a subscription that will move some."""

    kind: Literal["payment", "refund", "subscription"]
    amount: int
    currency: str = "usd"
    of: str = ""
    """A refund's charge, or a subscription's price."""
    payer: str = ""
    """The Stripe customer, for a job, which bills many people."""


@dataclass(frozen=True)
class Observed:
    """A customer's facts and Stripe's truth, once they agreed or the deadline had passed."""

    step: str
    who: str
    readings: tuple[Reading, ...] = ()
    truth: Mapping[str, Any] = field(default_factory=dict)
    movements: tuple[Movement, ...] = ()
    entry: Literal["observed"] = "observed"


@dataclass(frozen=True)
class Stalled:
    """With no fault in the way, something that had to work did not."""

    step: str
    who: str
    text: str
    excuse: str = ""
    """Why a correct app might do the same."""
    entry: Literal["stalled"] = "stalled"


@dataclass(frozen=True)
class Tallied:
    """What a job left in Stripe, beside what one clean run leaves, as counts of like objects."""

    step: str
    actual: Mapping[str, int]
    clean: Mapping[str, int]
    finished: bool = True
    most_alike: int = 1
    """The most equal charges, refunds or subscriptions that the clean run gave one payer."""
    entry: Literal["tallied"] = "tallied"


@dataclass(frozen=True)
class Noted:
    """`gap`: the twin lacks something. `blocked`: the story could not go on. `exit`: a process ended by
    itself. `reconcile`: that job ran on wrong facts. `healed`: the facts came right after the deadline.
    `shaken`: the next trial's crash or database fault may have met this one's background work.
    `idle`: events were lost, and the reconcile job made no call to Stripe."""

    what: Literal["gap", "blocked", "exit", "reconcile", "healed", "shaken", "idle"]
    text: str = ""
    entry: Literal["noted"] = "noted"


Entry = (
    Acted
    | Requested
    | Opened
    | Visited
    | Called
    | Wrote
    | Mailed
    | Delivered
    | Struck
    | Missed
    | Observed
    | Stalled
    | Tallied
    | Noted
)
History = Sequence[Entry]

E = TypeVar("E", bound=Entry)


def entries(history: History, kind: type[E]) -> Iterator[E]:
    return (entry for entry in history if isinstance(entry, kind))


def notes(history: History, what: str) -> list[str]:
    return list(dict.fromkeys(note.text for note in entries(history, Noted) if note.what == what))


def was_abrupt(history: History) -> bool:
    return any(struck.abrupt for struck in entries(history, Struck)) or bool(notes(history, "shaken"))


def refused(history: History) -> list[Delivered]:
    """The last attempt at each genuine event that the app never accepted."""
    attempts = [attempt for attempt in entries(history, Delivered) if attempt.genuine]
    accepted = {attempt.event for attempt in attempts if attempt.accepted}
    return list({attempt.event: attempt for attempt in attempts if attempt.event not in accepted}.values())
