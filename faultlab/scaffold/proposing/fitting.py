"""Finds the plainest `expect` that gives a cell's value in every sample."""

from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from typing import Any

from faultlab.manifest import evaluate
from faultlab.scaffold.proposing.cells import is_word

Point = tuple[Mapping[str, Any], Any]
"""The truth, and the cell's value."""

# Where several fit, the first wins. `orders` leads `payments`, since a free order is owed its goods too.
_COUNTS = (
    *("orders", "orders - full_refunds", "orders - full_refunds - disputes", "orders - disputes"),
    *("payments", "payments - full_refunds", "payments - full_refunds - disputes", "payments - disputes"),
    *("periods_paid", "invoices_paid", "orders + periods_paid", "payments + invoices_paid", "subscriptions"),
    *("refunds", "full_refunds", "disputes", "trials", "quantity", "usage_asked"),
)
_TAKEN_BACK = ("amount_refunded", "amount_refunded + amount_disputed", "amount_disputed")
_AMOUNTS = ("amount_paid", "amount_paid - amount_refunded", "amount_paid - amount_refunded - amount_disputed")
_COPIED = ("status", "plan", "quantity", "currency", "paid_until")
_CONDITIONS = (
    *("subscriptions > 0", "status in ('active', 'trialing')", "status == 'active'", "status == 'past_due'"),
    *("status == 'trialing'", "status == 'canceled'", "status != 'none'", "subscriptions > 0 and cancels", "cancels"),
    *("trials > 0", "orders > 0", "orders > full_refunds", "orders > full_refunds + disputes", "payments > 0"),
    *("payments > full_refunds", "disputes > 0", "refunds > 0"),
)
_MOST_PLANS = 4


def fit(points: Sequence[Point], *, branches: bool = True) -> str | None:
    """Rows that pile up over a life depend on its past, so a total of them should have no `branches`."""
    distinct = list({repr(it): it for it in points}.values())
    return next((it for it in _candidates(distinct, branches) if _holds(it, distinct)), None)


def _holds(expect: str, points: Sequence[Point]) -> bool:
    return all(evaluate(expect, truth) == value for truth, value in points)


def _candidates(points: Sequence[Point], branches: bool) -> Iterator[str]:
    values = [value for _, value in points]
    if all(it in (0, 1) for it in values):
        if not branches:
            yield from _COUNTS
        yield from _CONDITIONS
    yield from _COPIED
    if all(type(it) in (int, float) and is_word(it) for it in values):
        yield from _sums(points)
    for condition in _CONDITIONS if branches else ():
        inside = [it for it in points if evaluate(condition, it[0])]
        outside = [value for truth, value in points if not evaluate(condition, truth)]
        if inside and outside and is_word(outside[0]) and all(it == outside[0] for it in outside):
            yield from (f"{it} if {condition} else {_literal(outside[0])}" for it in _branches(inside))


def _branches(points: Sequence[Point]) -> Iterator[str]:
    yield from _COPIED
    if is_word(points[0][1]):
        yield _literal(points[0][1])
    by_plan = {truth["plan"]: value for truth, value in points}
    if 1 < len(by_plan) <= _MOST_PLANS and all(map(is_word, by_plan.values())):
        *firsts, (_, last) = by_plan.items()
        yield f"({''.join(f'{_literal(value)} if plan == {plan!r} else ' for plan, value in firsts)}{_literal(last)})"


def _sums(points: Sequence[Point]) -> Iterator[str]:
    """A start, plus so much for each of something, perhaps less a share of the money that went back."""
    start = Fraction(points[0][1])
    rest = [(truth, Fraction(value) - start) for truth, value in points]
    lead = f"{points[0][1]} + " if start else ""
    for term in (*_COUNTS, *_AMOUNTS, *_TAKEN_BACK):
        if (rate := _rate(term, rest)) and rate.denominator == 1:
            yield lead + _times(rate, term)
    for term in ("orders", "payments", "periods_paid"):
        if (rate := _rate(term, rest)) and rate.denominator == 1:
            lost = [(truth, rate * truth[term] - value) for truth, value in rest]
            for back in _TAKEN_BACK:
                if (share := _rate(back, lost)) and share > 0:
                    yield f"{lead}{_times(rate, term)} - {_times(share, back)}"
    yield from (lead + _times(rate, term) for term in _AMOUNTS if (rate := _rate(term, rest)))


def _rate(term: str, points: Sequence[Point]) -> Fraction | None:
    return next((Fraction(value) / count for truth, value in points if (count := evaluate(term, truth))), None)


def _times(rate: Fraction, term: str) -> str:
    if rate == 1:
        return f"({term})" if "amount_refunded +" in term else term
    factor = f"({term})" if " " in term else term
    return f"{rate.numerator} * " * (rate.numerator != 1) + factor + f" // {rate.denominator}" * (rate.denominator != 1)


def _literal(value: Any) -> str:
    return "null" if value is None else str(value).lower() if isinstance(value, bool) else repr(value)
