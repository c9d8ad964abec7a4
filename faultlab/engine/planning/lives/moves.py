"""The moves that lives are made of: when each can be made, and where it leaves the customer."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

_MOST_PARTS = 3


@dataclass(frozen=True)
class Standing:
    """As much of a customer's past as decides what can happen next."""

    status: str = "none"
    """Of their subscription: `none`, `live`, `past_due` or `ended`. After `over`, nothing more happens."""
    cancels: bool = False
    on_other_plan: bool = False
    charge: str = "none"
    """Their newest: `none`, `new`, `kept`, `part`, `refunded`, `disputed`, `won` or `closed`."""
    parts: int = 0
    """How many partial refunds of it stand."""
    in_dispute: bool = False
    """Whether a dispute of any of their charges is open."""


@dataclass(frozen=True)
class Move:
    actions: tuple[str, ...]
    kind: str
    """Shared by moves that are other ways to the same end."""
    when: Callable[[Standing], bool] = field(compare=False, repr=False)
    then: Callable[[Standing], Standing] = field(compare=False, repr=False)
    once: bool = False
    """Whether a life may have it only once."""

    @property
    def opens(self) -> bool:
        return self.actions[0] in ("buy", "subscribe")


def _moves(
    when: Callable[[Standing], bool], then: Callable[[Standing], Standing], *ways: str, once: bool = False
) -> list[Move]:
    return [Move(tuple(way.split()), ways[0], when, then, once) for way in ways]


def _set(**changes: Any) -> Callable[[Standing], Standing]:
    return lambda it: replace(it, **changes)


def _is(*statuses: str) -> Callable[[Standing], bool]:
    return lambda it: it.status in statuses


def _charge_is(*states: str) -> Callable[[Standing], bool]:
    return lambda it: it.charge in states


def _ends(_: Standing) -> Standing:
    return Standing("ended")


def _aged(it: Standing) -> Standing:
    """The app's own refund step is about the latest order, which this charge no longer belongs to."""
    return replace(it, charge="kept") if it.charge == "new" else it


def _refund_fails(it: Standing) -> Standing:
    parts = it.parts - (it.charge == "part")
    return replace(it, charge="part" if parts else "kept", parts=parts)


def _dispute_ends(charge: str) -> Callable[[Standing], Standing]:
    return lambda it: replace(it, in_dispute=False, charge=charge if it.charge == "disputed" else it.charge)


_BILLED = ("live", "past_due")

# Each list has its plainest moves first: a shortened life prefers them.
SUBSCRIBING = (
    *_moves(_is("none", "ended"), lambda _: Standing("live"), "subscribe pay", "subscribe pay:declined pay"),
    *_moves(_is(*_BILLED), _ends, "cancel"),
    *_moves(_is("live"), lambda it: _ends(it) if it.cancels else it, "renew"),
    *_moves(_is(*_BILLED), lambda it: replace(it, on_other_plan=not it.on_other_plan), "change_plan"),
    *_moves(lambda it: it.status in _BILLED and not it.cancels, _set(cancels=True), "cancel:later", "ask:cancel"),
    *_moves(lambda it: it.cancels, _set(cancels=False), "resume", "ask:resume"),
    *_moves(lambda it: it.status == "live" and not it.cancels, _set(status="past_due"), "renew:declined"),
    *_moves(_is("past_due"), _set(status="live"), "recover", "update_card"),
    *_moves(_is("past_due"), _ends, "exhaust"),
    # The step names one plan, so it cannot be asked for twice.
    Move(
        ("ask:change_plan",),
        "change_plan",
        lambda it: it.status == "live" and not it.on_other_plan,
        _set(on_other_plan=True),
    ),
    *_moves(_is("live"), _set(), "change_seats", "change_seats:fewer"),
    *_moves(_is("live"), _set(), "pause unpause", once=True),
    *_moves(_is("live"), _set(), "wait:period"),
    *_moves(_is("ended"), _set(), "wait:weeks"),
    # What an app owes someone whom the Dashboard has deleted is its own affair.
    *_moves(_is(*_BILLED), lambda _: Standing("over"), "delete_customer"),
)
ENDING_AT_ONCE = Move(("ask:cancel",), "cancel", _is(*_BILLED), _ends)
"""For an app whose own step does not wait for the period's end."""

BUYING = (
    *_moves(
        _is("none"),
        _set(charge="new", parts=0),
        *("buy pay", "buy pay:declined pay", "buy pay:challenged authenticate", "buy pay:delayed clear"),
    ),
    *_moves(_charge_is("new", "kept", "part", "won"), _set(charge="refunded"), "refund"),
    *_moves(
        lambda it: it.charge in ("new", "kept", "part", "won") and it.parts < _MOST_PARTS,
        lambda it: replace(it, charge="part", parts=it.parts + 1),
        "refund_part",
    ),
    *_moves(_charge_is("part", "refunded"), _refund_fails, "fail_refund"),
    *_moves(
        lambda it: it.charge in ("new", "kept") and not it.in_dispute,
        _set(charge="disputed", in_dispute=True),
        "dispute",
    ),
    *_moves(lambda it: it.in_dispute, _dispute_ends("won"), "close_dispute:won"),
    *_moves(lambda it: it.in_dispute, _dispute_ends("closed"), "close_dispute:lost"),
    Move(("ask:refund",), "refund", _charge_is("new"), _set(charge="closed")),
    *_moves(_is("none"), _aged, "buy abandon", "buy pay:delayed bounce"),
    # A fact may count one free order as a payment, and no more.
    *_moves(_is("none"), _aged, "buy pay:free", once=True),
)

MOVES = {"buy": BUYING, "subscribe": SUBSCRIBING}
"""By flow."""
