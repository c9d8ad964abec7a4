"""Net of refunds, one request never charges, refunds or subscribes twice, and no fault repeats a transfer,
a reversal or a payout.

It counts, and does not try to tie each movement to its request: work done in the background
cannot be tied to one with certainty. Any of the manifest's own steps may have asked for such work,
so the steps after one are also held to what the same story moves with no fault.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from functools import reduce
from operator import or_

from graders.history import (
    Acted,
    History,
    Moved,
    Movement,
    Observed,
    Opened,
    Requested,
    Struck,
    Tallied,
    Usual,
    entries,
)
from graders.verdict import Breach, Caution, Remark

_VERB = {"payment": "charged", "refund": "refunded", "subscription": "subscribed"}
_DOING = {
    "transfer": "one account is sent the same amount",
    "reversal": "the same amount is reversed from one transfer",
    "payout": "one account is paid out the same amount",
}


def grade(history: History) -> Iterator[Remark]:
    wishes: dict[tuple[str, str], set[str | int]] = {}
    unasked, struck = 1, False
    moved: dict[tuple[str, str], Moved] = {}
    for place, entry in enumerate(history):
        if isinstance(entry, Tallied):
            # Nobody asks a job. One person may owe it two equal bills, so the clean run sets the number.
            unasked = entry.most_alike
            if unasked > 1:
                yield Caution(f"The job bills or refunds one payer the same amount {_times(unasked)}. Is that meant?")
        elif isinstance(entry, Struck):
            struck = True
        elif isinstance(entry, Requested):
            # Without {purchase} the app cannot tell a retry from a new wish, so each attempt is one.
            wishes.setdefault((entry.who, entry.asks_for), set()).add(entry.purchase or place)
        elif isinstance(entry, Opened) and entry.at_stripe:
            wishes.setdefault((entry.who, entry.at_stripe), set()).add(place)
        elif isinstance(entry, Moved):
            moved[entry.step, entry.who] = entry
        elif isinstance(entry, Observed):
            yield from _of_connect(entry, struck=struck)
            # Only like movements are compared: a deposit and a fee are not a double charge.
            for movement, count in Counter(it for it in entry.movements if it.kind in _VERB).items():
                asked = max(unasked, sum(len(wishes.get((entry.who, it), ())) for it in (movement.kind, "anything")))
                if struck and (began := moved.get((entry.step, entry.who))):
                    asked = min([asked, *_most_by_story(movement, began, history[:place])])
                if count > asked:
                    why = "for a clean run's" if movement.payer else "after asking"
                    text = f"the customer is {_VERB[movement.kind]} {_times(count)} {why} {_times(asked)}"
                    yield Breach("once", text, entry.step, entry.who, f"{movement.kind}s", asked, count)


def _most_by_story(movement: Movement, moved: Moved, history: History) -> Iterator[int]:
    """How many such may stand after the step. Nothing, if no story has come this far with no fault."""
    asked, struck = [it for it in entries(history, Requested) if it.who == moved.who], _struck_steps(history)
    retries = max(0, _count_wishes(it for it in asked if it.step == moved.step) - 1)
    # A step that met a fault may do what it never does otherwise, and may do that late.
    earlier = (it for it in asked if it.step in struck - {moved.step})
    owed = _count_wishes(it for it in earlier if it.asks_for in (movement.kind, "anything"))
    for usual in (it for it in moved.usual if it.kind == movement.kind):
        each = max(1, usual.added)
        yield max(usual.in_all, moved.before.count(movement) + each) + retries * each + owed


def _struck_steps(history: History) -> set[str]:
    step, struck = "", set()
    for entry in history:
        if isinstance(entry, Acted):
            step = entry.step
        elif isinstance(entry, Struck):
            struck.add(step)
    return struck


def _count_wishes(asked: Iterable[Requested]) -> int:
    return len({it.purchase or place for place, it in enumerate(asked)})


def usual_after(moved: Moved, seen: Iterable[Observed]) -> Iterator[Usual]:
    """From all that was seen after the step, with no fault. What is sent back later has still stood for a while."""
    most = reduce(or_, (Counter(it.movements) for it in seen if it.who == moved.who), Counter[Movement]())
    added = most - Counter(moved.before)
    for kind in _VERB:
        yield Usual(kind, most_alike([*moved.before, *added.elements()], kind), most_alike(added.elements(), kind))


def most_alike(movements: Iterable[Movement], kind: str) -> int:
    return max(Counter(it for it in movements if it.kind == kind).values(), default=0)


def _of_connect(seen: Observed, *, struck: bool) -> Iterator[Remark]:
    """One order may pay a seller twice by design, so the stories with no fault set the number."""
    for it in seen.allowances:
        count, most, doing = most_alike(seen.movements, it.kind), it.occasions * it.each, _DOING[it.kind]
        if struck and count > most:
            text = f"{doing} {_times(count)}, and with no fault {_times(most)}"
            yield Breach("once", text, seen.step, seen.who, f"{it.kind}s", most, count)
        elif not struck and count > it.occasions:
            yield Caution(f"With no fault, {doing} {_times(count)}. Is that meant?")


def behind(wrong: Breach, history: History) -> Iterator[Breach]:
    """The double charge behind a fact that counts too little. A retry that the app cannot tell from a new wish
    may be charged, but not if the app itself takes the two for one purchase."""
    seen = next((it for it in entries(history, Observed) if (it.step, it.who) == (wrong.step, wrong.who)), None)
    asked = [it for it in entries(history, Requested) if it.who == wrong.who]
    for movement, count in Counter(seen.movements if seen and wrong.harm[-1] == "less" else ()).items():
        wishes = len({it.step for it in asked if it.asks_for in (movement.kind, "anything")})
        if count > wishes > 0 and movement.kind in _VERB:
            text = f"the customer is {_VERB[movement.kind]} {_times(count)} after asking {_times(wishes)}"
            yield Breach("once", text, wrong.step, wrong.who, f"{movement.kind}s", wishes, count)


def _times(count: int) -> str:
    return {1: "once", 2: "twice"}.get(count, f"{count} times")
