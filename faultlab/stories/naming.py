"""What a manifest's expressions speak of. A story is played only where they can judge it."""

import re
from collections.abc import Callable

from faultlab.manifest import Manifest

REFUNDS = ("refunds", "amount_refunded", "amount_refund_pending")
DISPUTES = ("disputes", "amount_disputed")
PAID = ("payments", "invoices_paid", "periods_paid", "amount_paid")


def words_in(expression: str | None) -> set[str]:
    """Its names, and quoted words such as 'unpaid'."""
    return set(re.findall(r"\w+", expression or ""))


def facts_naming(manifest: Manifest, *words: str) -> set[str]:
    return {name for name, fact in manifest.facts.items() if words_in(fact.expect).intersection(words)}


def speaks_of(*words: str) -> Callable[[Manifest], bool]:
    return lambda manifest: any(map(manifest.names_truth, words))


def has_step(name: str) -> Callable[[Manifest], bool]:
    return lambda manifest: name in manifest.steps


def sees_all_subscriptions(manifest: Manifest) -> bool:
    """Whether a second subscription could show in the facts. It cannot in those that follow the latest purchase."""
    latest = {"purchase", *(key for request in manifest.steps.get("subscribe", ()) for key in request.save)}
    facts = manifest.facts.values()
    return "subscribe" in manifest.steps and bool(facts) and not any(fact.names & latest for fact in facts)


def judges_invoices(*words: str) -> Callable[[Manifest], bool]:
    """Where the app also sells goods, what its facts say of refunds and disputes may be meant only for those."""
    return lambda manifest: speaks_of(*words)(manifest) and "buy" not in manifest.steps
