"""What is true in Stripe for one customer."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from faultlab.twin.core import Twin
from graders.history import Movement

LIVE = ("active", "trialing", "past_due")
_DISPUTE_COSTS_NOTHING = ("won", "warning_closed", "prevented")
_UNDONE = ("void", "canceled", "failed", "expired", "incomplete_expired")


@dataclass(eq=False, kw_only=True)
class Holdings:
    """What one person has in Stripe. It may be spread over several Stripe customers, or belong to none."""

    objects: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    """Ids by kind, oldest first."""
    older: str | None = None
    """The checkout or intent that was still open when they started their latest."""
    ordered_free: bool = False

    def owned(self, twin: Twin, kind: str) -> list[dict[str, Any]]:
        return [found for found in map(twin.get, self.objects[kind]) if found is not None]


def ancestors(twin: Twin, id: str) -> Iterator[str]:
    while (parent := twin.parent(id)) is not None:
        yield parent
        id = parent


class Truth:
    """To add a truth value, compute it in `_values` and name it in TRUTH_NAMES, in manifest/expect.py."""

    def __init__(self, twin: Twin, customer: Holdings, price_names: Mapping[str, str], *, without: str = "") -> None:
        self._twin, self._customer, self._price_names = twin, customer, price_names
        self._subscriptions = customer.owned(twin, "subscription")
        self._live = [it for it in self._subscriptions if it["status"] in LIVE]
        charges = (it for it in customer.owned(twin, "charge") if it["id"] != without)
        self._charges = [it for it in charges if it["paid"] and it["captured"]]
        self._payments = [it for it in self._charges if not self._for_subscription(it["id"])]
        self._refunds = [
            it
            for it in customer.owned(twin, "refund")
            if it["status"] in ("pending", "succeeded") and it["charge"] in {c["id"] for c in self._charges}
        ]
        self.values = self._values()

    def _for_subscription(self, id: str) -> bool:
        return any(parent in self._customer.objects["subscription"] for parent in ancestors(self._twin, id))

    def _is_refunded(self, charge: dict[str, Any]) -> bool:
        amount = sum(refund["amount"] for refund in self._refunds if refund["charge"] == charge["id"])
        return bool(amount >= charge["amount_captured"])

    def _values(self) -> dict[str, Any]:
        invoices = self._customer.owned(self._twin, "invoice")
        paid = [it for it in invoices if it.get("status") == "paid" and it["amount_paid"] > 0]
        disputes = self._customer.owned(self._twin, "dispute")
        disputes = [it for it in disputes if it["status"] not in _DISPUTE_COSTS_NOTHING]
        newest = (self._live or self._subscriptions or [{}])[-1]
        return {
            "payments": len(self._payments),
            "invoices_paid": sum(self._for_subscription(it["id"]) for it in paid),
            "amount_paid": sum(it["amount_captured"] for it in self._charges),
            "refunds": len(self._refunds),
            "amount_refunded": sum(it["amount"] for it in self._refunds),
            "amount_refund_pending": sum(it["amount"] for it in self._refunds if it["status"] == "pending"),
            "full_refunds": sum(map(self._is_refunded, self._payments)),
            "disputes": len(disputes),
            "amount_disputed": sum(it["amount"] for it in disputes),
            "currency": self._charges[-1]["currency"] if self._charges else "none",
            "subscriptions": len(self._live),
            "status": newest.get("status", "none"),
            "plan": self._price_names.get(price_of(newest)["id"], "none") if newest else "none",
            "cancels": bool(newest) and newest["status"] != "canceled" and set_to_end(newest),
        }

    @property
    def readings(self) -> list[dict[str, Any]]:
        """The truth, then each other way in which a correct app may read it."""
        others = []
        if self._customer.ordered_free:
            counted = "invoices_paid" if self._subscriptions else "payments"
            others.append({**self.values, counted: self.values[counted] + 1})
        if not self._live and self._subscriptions and set_to_end(self._subscriptions[-1]):
            # Stripe leaves the flags on a subscription that has ended, and a mirror copies them.
            others.append({**self.values, "cancels": True})
        older = self._customer.older
        for charge in self._payments:
            if older and older in ancestors(self._twin, charge["id"]) and self._is_refunded(charge):
                # An app may send back the payment for an order that was replaced, and keep no record of either.
                rest = Truth(self._twin, self._customer, self._price_names, without=charge["id"])
                others.append(rest.values)
        return [self.values, *others]

    @property
    def gains(self) -> int:
        """Rises with each purchase or subscription that went through."""
        return len(self._charges) + len(self._live)

    @property
    def price(self) -> tuple[int, str] | None:
        kinds = ("checkout.session", "payment_intent")
        things = [it for kind in kinds for it in self._customer.owned(self._twin, kind)]
        things += map(price_of, self._subscriptions)
        amounts = ((it.get("amount_total") or it.get("amount") or it.get("unit_amount"), it) for it in things)
        return next(((amount, it["currency"]) for amount, it in amounts if amount), None)

    def movements(self, *, by_payer: bool) -> tuple[Movement, ...]:
        """A customer may have several Stripe customers, and is one payer. Those of a job are each their own."""

        def payer(it: dict[str, Any]) -> str:
            return (it.get("customer") or "unnamed") if by_payer else ""

        kept = [it for it in self._payments if not self._is_refunded(it)]
        by_app = [it for it in self._refunds if it["id"] not in self._customer.objects["dashboard_refund"]]
        prices = [(price_of(it), payer(it)) for it in self._live if not set_to_end(it)]
        return (
            *(Movement("payment", it["amount_captured"], it["currency"], "", payer(it)) for it in kept),
            *(Movement("refund", it["amount"], it["currency"], it["charge"], payer(it)) for it in by_app),
            *(
                Movement("subscription", it["unit_amount"] or 0, it["currency"], it["product"], who)
                for it, who in prices
            ),
        )

    def tally(self, *, standing: bool = False) -> dict[str, int]:
        """Counts of like objects. With `standing`, only of those that still mean money or a record."""
        kinds = ["customer", "subscription", "invoice", "invoiceitem", "charge", "refund", "dispute"]
        counts: Counter[str] = Counter()
        for kind in kinds if standing else [*kinds, "checkout.session", "payment_intent"]:
            for it in self._customer.owned(self._twin, kind):
                status, amount = it.get("status"), it.get("total", it.get("amount"))
                empty = status == "draft" and not amount
                if not it.get("deleted") and not (standing and (status in _UNDONE or empty)):
                    words = [status, kind, None if amount is None else f"for {amount} {it['currency']}"]
                    counts[" ".join(filter(None, words))] += 1
        return dict(counts)


def price_of(subscription: dict[str, Any]) -> dict[str, Any]:
    price: dict[str, Any] = subscription["items"]["data"][0]["price"]
    return price


def period_end(subscription: dict[str, Any]) -> int:
    return int(subscription["items"]["data"][0]["current_period_end"])


def set_to_end(subscription: dict[str, Any]) -> bool:
    return bool(subscription["cancel_at"] or subscription["cancel_at_period_end"])
