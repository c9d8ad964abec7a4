"""Rules that say what the manifest seems to mean. They are proposed even where the app breaks them."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from faultlab.manifest import Manifest, evaluate, names_of
from faultlab.scaffold.proposing.facts import comment
from faultlab.scaffold.proposing.quoting import toml

Truth = Mapping[str, Any]

# A hundred times the price is more likely a slip between major and minor units than an order of a hundred.
_MOST_UNITS = 99


def propose_rules(manifest: Manifest, truths: Sequence[Truth]) -> str:
    """`truths` are from after each step of each story, the plainest stories first."""
    named = {name for rule in manifest.rules.values() for name in names_of(rule)}
    found = [*_amounts(manifest, truths)] if "amount_paid" not in named else []
    if "trials" not in named and any(it["trials"] for it in truths):
        most = max(it["trials"] for it in truths)
        found.append(("one_trial", "trials <= 1", f"one customer got {most} trials" if most > 1 else ""))
    lines = []
    for name, rule, broken in found:
        while name in manifest.rules or name in manifest.facts:
            name += "_rule"
        lines += [comment(f"This does not hold now: {broken}. If it is what you mean, the app has a bug.")] * bool(
            broken
        )
        # TOML lets a table be opened only once.
        lines.append(f"{'# ' * bool(manifest.rules)}{name} = {toml(rule)}")
    return "\n".join(["# Add to your [rules]:" if manifest.rules else "[rules]", *lines]) if lines else ""


def _amounts(manifest: Manifest, truths: Sequence[Truth]) -> Iterator[tuple[str, str, str]]:
    """What one order or period costs, where each costs the same."""
    for name, count, other, recurring in (
        ("right_amount", "orders", "status != 'none'", False),
        ("right_fee", "periods_paid", "orders > 0", True),
    ):
        own = [it for it in truths if not evaluate(other, it)]
        first = next((it for it in own if it[count] == 1 and it["amount_paid"]), None)
        if first is None:
            continue
        prices = [it for it in manifest.prices.values() if it.amount and bool(it.interval) == recurring]
        tax = first["amount_tax"] if not any(first["amount_paid"] % it.amount == 0 for it in prices) else 0
        paid = first["amount_paid"] + first["amount_discounted"] - tax
        same = [it.amount for it in prices if it.currency == first["currency"]]
        is_meant = not prices or any(paid % it == 0 and paid // it <= _MOST_UNITS for it in same)
        slips = [it.amount for it in prices if paid in (it.amount, it.amount * 100, it.amount // 100)]
        meant = paid if is_meant else slips[0] if slips else prices[0].amount if len(prices) == 1 else None
        if meant is None or (recurring and len(prices) > 1):
            # A change of plan is prorated, so no one line says what is due.
            continue
        rule = f"amount_paid{' - amount_tax' * bool(tax)} + amount_discounted == {meant} * {count}"
        if recurring and any(it["amount_discounted"] for it in own):
            # A period that a coupon made free is not a paid one.
            rule = f"amount_discounted > 0 or amount_paid{' - amount_tax' * bool(tax)} == {meant} * {count}"
        rule = rule if len(own) == len(truths) else f"{other} or {rule}"
        if meant != paid:
            yield name, rule, f"the first payment was {paid} {first['currency']}, and [prices] has {meant}"
        elif all(evaluate(rule, it) for it in truths):
            yield name, rule, ""
