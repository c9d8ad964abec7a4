"""All that happened in a trial, in order. Plain data, so that a stored trial can be graded again."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import takewhile
from typing import Any, Literal, TypeVar

Wish = Literal["account", "payment", "subscription", "refund", "change", "anything"]
"""`anything` is a manifest's own step, which may pay, refund or subscribe once."""

RETURN_PAGE = "return"
"""The `cause` of what the app does while it serves the return page."""

_TRANSFER = "POST /v1/transfers"

STRANGER = "stranger"
"""The `who` of someone who buys another product on the same Stripe account."""


@dataclass(frozen=True)
class Began:
    payment: str = ""
    """For a flow's plainest story with no fault, the step that pays."""
    webhook: str = ""
    entry: Literal["began"] = "began"


@dataclass(frozen=True)
class OwnStory:
    """The story is one of the manifest's own."""

    name: str
    entry: Literal["own story"] = "own story"


@dataclass(frozen=True)
class Acted:
    """A step of the story was taken. `text` is for people, and no rule reads it."""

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
    asks_for: Wish = "change"
    blocked: bool = False
    """The app's answer lacked the form, button or mail that the step names. `detail` says which."""
    entry: Literal["requested"] = "requested"


@dataclass(frozen=True)
class Opened:
    """The step left the customer with a checkout or an intent that is not yet paid."""

    step: str
    who: str
    return_page: bool = False
    at_stripe: str = ""
    """The wish, if it began on Stripe's side, with no request to the app."""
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
    overlapped: bool = False
    """The app had several kinds of request in hand, so `cause` is a guess."""
    entry: Literal["called"] = "called"


@dataclass(frozen=True)
class Wrote:
    """The app reached a `write`, `commit` or `committed` moment in its database."""

    step: str
    moment: str
    table: str
    nth: int
    cause: str = ""
    overlapped: bool = False
    link: str = "database"
    """Which of the app's databases: the manifest's own, or a service by its name."""
    entry: Literal["wrote"] = "wrote"


@dataclass(frozen=True)
class Mailed:
    step: str
    cause: str = ""
    overlapped: bool = False
    entry: Literal["mailed"] = "mailed"


@dataclass(frozen=True)
class CalledOut:
    """The app called a service other than Stripe."""

    step: str
    route: str
    nth: int
    ending: Literal["answer", "error", "drop", "refused"]
    """`refused`: nothing stands in for that service."""
    cause: str = ""
    overlapped: bool = False
    took_effect: bool = False
    offers_key: bool = False
    """The service would have taken an idempotency key."""
    is_mail: bool = False
    signing_up: bool = False
    dispensable: bool = False
    """It was refused in a story that passed all the same."""
    entry: Literal["called out"] = "called out"


@dataclass(frozen=True)
class Delivered:
    """One attempt to deliver an event. `step` is the step that caused the event.

    Where the app has several endpoints, `type` and `event` end in which, as in `invoice.paid at /hooks`.
    """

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
    completes: bool = False
    """It says that a customer's checkout is complete, and that nothing is left to pay."""
    usually_accepted: bool = False
    """With no fault the app has accepted events of this type, and refused none."""
    entry: Literal["delivered"] = "delivered"

    @property
    def accepted(self) -> bool:
        return self.status is not None and 200 <= self.status < 300


@dataclass(frozen=True)
class Unheard:
    """The trial's first event of a connected account, where no endpoint takes those."""

    type: str
    entry: Literal["unheard"] = "unheard"


@dataclass(frozen=True)
class Struck:
    """A fault fired. `index` is its place in the plan. `text` is for people."""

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
    calls: bool = False
    """It counts calls to an outside service, as `mail` counts mails."""


@dataclass(frozen=True)
class Movement:
    """Money that still stands moved at Stripe, or a subscription that will move some."""

    kind: Literal["payment", "refund", "subscription", "transfer", "reversal", "payout"]
    amount: int
    currency: str = "usd"
    of: str = ""
    """A refund's charge, a subscription's price, a reversal's transfer, or the account that is paid or paid out."""
    payer: str = ""
    """The Stripe customer, for a job, which bills many people."""


OF_CONNECT = ("transfer", "reversal", "payout")
"""The movements that nobody asks for. The app makes them by rules of its own."""


@dataclass(frozen=True)
class Allowance:
    """How many equal movements of one of those kinds there may be."""

    kind: str
    occasions: int
    """How many things have happened that may call for one, such as payments for a transfer."""
    each: int = 1
    """How many the app makes for one occasion, with no fault."""


@dataclass(frozen=True)
class Usual:
    """How many equal charges, refunds or subscriptions a story with no fault leaves, if it ends at some step."""

    kind: str
    in_all: int = 0
    added: int = 0
    """Since that step began, whether by its requests, by events or in the background."""


@dataclass(frozen=True)
class Moved:
    """The customer's movements before a step's requests, where a step of the manifest's own came first."""

    step: str
    who: str
    name: str
    before: tuple[Movement, ...] = ()
    usual: tuple[Usual, ...] = ()
    """Empty unless the story has come this far with no fault."""
    entry: Literal["moved"] = "moved"


@dataclass(frozen=True)
class Observed:
    """A customer's facts and Stripe's truth, once they agreed or the deadline had passed."""

    step: str
    who: str
    readings: tuple[Reading, ...] = ()
    truth: Mapping[str, Any] = field(default_factory=dict)
    movements: tuple[Movement, ...] = ()
    situation: str = ""
    """Equal for two trials when the story went as far and Stripe's side ended the same. Facts without `expect` must
    then read the same."""
    allowances: tuple[Allowance, ...] = ()
    entry: Literal["observed"] = "observed"


@dataclass(frozen=True)
class Had:
    """What a subscriber had as they asked to subscribe again, or for another plan."""

    step: str
    who: str
    asks: Literal["again", "plan"]
    live: int
    billing: tuple[Movement, ...] = ()
    """Those of the live subscriptions that were not set to end."""
    facts: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    """Each value that a fact had read with that many subscriptions."""
    entry: Literal["had"] = "had"


@dataclass(frozen=True)
class Reread:
    """The same was read again, some time after the deadline."""

    seen: tuple[Observed, ...]
    entry: Literal["reread"] = "reread"


@dataclass(frozen=True)
class Lifted:
    """All faults are gone for good. A new purchase follows."""

    entry: Literal["lifted"] = "lifted"


StopReason = Literal["does not apply", "request failed", "nothing to pay", "no value", "twin error"]
Leeway = Literal["none", "may refuse", "may fail", "untested if refused"]
"""What a correct app may do with a request. It may refuse a second purchase with a 4xx, for example."""


@dataclass(frozen=True)
class Stopped:
    """The story could not go on from this step."""

    step: str
    who: str
    why: StopReason
    leeway: Leeway = "none"
    detail: str = ""
    """The placeholder that has no value, or the twin's error."""
    worked_before: bool = False
    """With no fault the step went through, and only repeats have struck in this trial."""
    entry: Literal["stopped"] = "stopped"


@dataclass(frozen=True)
class Unpaid:
    """A good card was offered, and by the deadline it had brought no payment and no subscription."""

    step: str
    who: str
    authorised: bool = False
    entry: Literal["unpaid"] = "unpaid"


@dataclass(frozen=True)
class Hung:
    """A request got no answer in all of its time."""

    step: str
    request: str
    seconds: float
    entry: Literal["hung"] = "hung"


@dataclass(frozen=True)
class Exited:
    """One of the app's processes ended by itself."""

    how: str
    entry: Literal["exited"] = "exited"


@dataclass(frozen=True)
class NotRestarted:
    step: str
    error: str
    entry: Literal["not restarted"] = "not restarted"


@dataclass(frozen=True)
class JobEnded:
    """The last run of the manifest's job."""

    step: str
    status: int | None
    error: str = ""
    entry: Literal["job ended"] = "job ended"


@dataclass(frozen=True)
class Tallied:
    """What a job left in Stripe, beside what one clean run leaves, as counts of like objects."""

    step: str
    actual: Mapping[str, int]
    clean: Mapping[str, int]
    finished: bool = True
    """If not, only what stands more often than after a clean run is wrong."""
    most_alike: int = 1
    """The most equal charges, refunds or subscriptions that the clean run gave one payer."""
    entry: Literal["tallied"] = "tallied"


Occasion = Literal["facts right", "at deadline", "early", "events lost"]


@dataclass(frozen=True)
class Reconciled:
    """The manifest's `reconcile` job ran. `status` is None if it did not end."""

    status: int | None
    error: str = ""
    calls: int = 0
    wrong_fact: str = ""
    """One that had stayed wrong until then."""
    when: Occasion = "facts right"
    entry: Literal["reconciled"] = "reconciled"


@dataclass(frozen=True)
class CronRan:
    """One of the manifest's scheduled jobs ran. `status` is None if it did not end."""

    step: str
    name: str
    status: int | None
    error: str = ""
    entry: Literal["cron ran"] = "cron ran"


@dataclass(frozen=True)
class Waited:
    """The app's clock was put forward: by the story, or so that work which was only delayed could be done."""

    step: str
    seconds: int
    healed: bool = False
    """Things were wrong before, and right after."""
    shortfall: str = ""
    """Why that may not have been enough, as when the clock could not be moved."""
    queued: bool = False
    """The app has a worker, and a fault may have left work in its queue."""
    in_story: bool = False
    """Time would have been skipped whatever the facts were."""
    entry: Literal["waited"] = "waited"


@dataclass(frozen=True)
class SignedOut:
    """The customer's session seems to have ended as time passed, and the manifest cannot renew it."""

    step: str
    who: str
    entry: Literal["signed out"] = "signed out"


@dataclass(frozen=True)
class Gap:
    """The app used something that Stripe has and the twin lacks."""

    what: str
    entry: Literal["gap"] = "gap"


@dataclass(frozen=True)
class Flooded:
    """The trial reached its limit of events, and no more were delivered."""

    events: int
    entry: Literal["flooded"] = "flooded"


@dataclass(frozen=True)
class Shaken:
    """The next trial's crash or database fault may have met this one's background work."""

    entry: Literal["shaken"] = "shaken"


@dataclass(frozen=True)
class Told:
    """A line for people, which no rule reads. It tells of the other faults in a trial that carried several.

    Reports of the first release hold such lines too.
    """

    text: str
    wrong: bool = False
    entry: Literal["told"] = "told"


Entry = (
    (Began | OwnStory | Acted | Requested | Opened | Visited | Stopped | Unpaid)
    | (Called | CalledOut | Wrote | Mailed | Delivered | Hung | Exited | NotRestarted | JobEnded | Reconciled)
    | (Struck | Missed | Lifted | Shaken | CronRan | Waited | SignedOut)
    | (Observed | Moved | Had | Reread | Tallied | Gap | Flooded | Told | Unheard)
)
History = Sequence[Entry]

E = TypeVar("E", bound=Entry)


def entries(history: History, kind: type[E]) -> Iterator[E]:
    return (entry for entry in history if isinstance(entry, kind))


def has(history: History, kind: type[Entry]) -> bool:
    return any(isinstance(entry, kind) for entry in history)


def with_calm(history: History) -> Iterator[tuple[Entry, bool]]:
    """Each entry, and whether no fault was in the way at the time."""
    calm = True
    for entry in history:
        calm = isinstance(entry, Lifted) or (calm and not isinstance(entry, Struck))
        yield entry, calm


def went_through(history: History) -> bool:
    """Whether every step of the story could be taken."""
    return not any(isinstance(it, Stopped) for it in takewhile(lambda it: not isinstance(it, Lifted), history))


def fired(history: History) -> set[int]:
    return {struck.index for struck in entries(history, Struck)}


def hit(history: History) -> set[int]:
    """The faults that fired, and did not miss their moment."""
    return fired(history) - {missed.index for missed in entries(history, Missed)}


def was_abrupt(history: History) -> bool:
    return any(struck.abrupt for struck in entries(history, Struck)) or has(history, Shaken)


def stored_error(history: History) -> Called | None:
    """A call at which Stripe repeated a 500 that it keeps under the app's idempotency key."""
    return next((call for call in entries(history, Called) if call.replayed and call.status == 500), None)


def awaits_key_expiry(history: History) -> bool:
    """Whether Stripe went on refusing a transfer under its idempotency key, and no day could pass to end that."""
    repeated = any(it.replayed and it.status == 400 and it.route == _TRANSFER for it in entries(history, Called))
    return repeated and any(it.shortfall and not it.in_story for it in entries(history, Waited))


def refused(history: History) -> list[Delivered]:
    """The last attempt at each genuine event that the app never accepted."""
    attempts = [attempt for attempt in entries(history, Delivered) if attempt.genuine]
    accepted = {attempt.event for attempt in attempts if attempt.accepted}
    return list({attempt.event: attempt for attempt in attempts if attempt.event not in accepted}.values())
