"""Net of refunds, one request never charges, refunds or subscribes twice.

It counts, and does not try to tie each movement to its request: work done in the background
cannot be tied to one with certainty.
"""

from collections import Counter
from collections.abc import Iterator

from graders.history import History, Observed, Opened, Requested, Tallied, entries
from graders.verdict import Breach, Caution, Remark

_VERB = {"payment": "charged", "refund": "refunded", "subscription": "subscribed"}


def grade(history: History) -> Iterator[Remark]:
    wishes: dict[tuple[str, str], set[str | int]] = {}
    unasked = 1
    for place, entry in enumerate(history):
        if isinstance(entry, Tallied):
            # Nobody asks a job. One person may owe it two equal bills, so the clean run sets the number.
            unasked = entry.most_alike
            if unasked > 1:
                yield Caution(f"The job bills or refunds one payer the same amount {_times(unasked)}. Is that meant?")
        elif isinstance(entry, Requested):
            # Without {purchase} the app cannot tell a retry from a new wish, so each attempt is one.
            wishes.setdefault((entry.who, entry.asks_for), set()).add(entry.purchase or place)
        elif isinstance(entry, Opened) and entry.at_stripe:
            wishes.setdefault((entry.who, entry.at_stripe), set()).add(place)
        elif isinstance(entry, Observed):
            # Only like movements are compared: a deposit and a fee are not a double charge.
            for movement, count in Counter(entry.movements).items():
                asked = max(unasked, sum(len(wishes.get((entry.who, it), ())) for it in (movement.kind, "anything")))
                if count > asked:
                    why = "for a clean run's" if movement.payer else "after asking"
                    text = f"the customer is {_VERB[movement.kind]} {_times(count)} {why} {_times(asked)}"
                    yield Breach("once", text, entry.step, entry.who, f"{movement.kind}s", asked, count)


def behind(wrong: Breach, history: History) -> Iterator[Breach]:
    """The double charge behind a fact that counts too little. A retry that the app cannot tell from a new wish
    may be charged, but not if the app itself takes the two for one purchase."""
    seen = next((it for it in entries(history, Observed) if (it.step, it.who) == (wrong.step, wrong.who)), None)
    asked = [it for it in entries(history, Requested) if it.who == wrong.who]
    for movement, count in Counter(seen.movements if seen and wrong.harm[-1] == "less" else ()).items():
        wishes = len({it.step for it in asked if it.asks_for in (movement.kind, "anything")})
        if count > wishes > 0:
            text = f"the customer is {_VERB[movement.kind]} {_times(count)} after asking {_times(wishes)}"
            yield Breach("once", text, wrong.step, wrong.who, f"{movement.kind}s", wishes, count)


def _times(count: int) -> str:
    return {1: "once", 2: "twice"}.get(count, f"{count} times")
