"""`--faults`: the agent's own twin fails on a seeded schedule. Afterwards, what did the agent leave in it?"""

import random
from collections import Counter
from collections.abc import Callable
from typing import Any, Literal
from urllib.parse import parse_qsl

from faultlab.agents.records import FaultsSeen
from faultlab.engine.trial.app_copy import AppCopy
from faultlab.twin import errors
from faultlab.twin.core import Twin
from faultlab.twin.wire import Reply, Request

StripeFault = Literal["rate_limit", "error_before", "error_after", "lost_reply"]

_CHANCES: dict[StripeFault | None, int] = {
    None: 70,
    "rate_limit": 10,
    "error_before": 5,
    "error_after": 5,
    "lost_reply": 10,
}
_UNDONE = ("canceled", "expired", "incomplete_expired", "void", "failed")
_UNFINISHED: dict[str, tuple[str, Callable[[Twin, dict[str, Any]], object]]] = {
    "product": ("has no price", lambda twin, it: not twin.call("GET", "/v1/prices", {"product": it["id"]})["data"]),
    "invoice": ("is still a draft", lambda _, it: it["status"] == "draft"),
    "invoiceitem": ("is on no invoice", lambda _, it: not it["invoice"]),
    "payment_intent": ("was never confirmed", lambda _, it: it["status"] == "requires_confirmation"),
}


def answer_with(fault: StripeFault | None, copy: AppCopy, request: Request) -> Reply | None:
    if fault == "rate_limit":
        return errors.rate_limited()
    reply = copy.execute(request, "before" if fault == "error_before" else "after" if fault == "error_after" else None)
    return None if fault == "lost_reply" else reply


class FaultSchedule:
    def __init__(self, seed: int) -> None:
        self._seed = seed
        self._random = random.Random(seed)
        self._drawn: list[StripeFault | None] = []
        self._made: list[str] = []
        self._unheard: dict[object, list[str]] = {}
        """By request: an object whose reply the agent never got, and those that the same request made later."""
        self._repeats: list[tuple[str, str]] = []

    def answer(self, copy: AppCopy, request: Request) -> Reply | None:
        self._drawn += self._random.choices(list(_CHANCES), list(_CHANCES.values()))
        fault, known = self._drawn[-1], len(copy.twin.created)
        reply = answer_with(fault, copy, request)
        if made := _asked_for(copy.twin, request, copy.twin.created[known:]):
            same = (request.path, *sorted(parse_qsl(f"{request.query}&{request.body}")))
            self._made.append(made)
            # Once the agent has had a reply, the same request again is meant to make another.
            unheard = self._unheard.pop(same, [])
            self._repeats += [(earlier, made) for earlier in unheard]
            if fault is not None:
                self._unheard[same] = [*unheard, made]
        return reply

    def seen(self, twin: Twin, *, finished: bool) -> FaultsSeen:
        live = {id: it for id in self._made if (it := twin.get(id)) and _is_live(twin, it)}
        repeats = {later: earlier for earlier, later in self._repeats if earlier in live and later in live}
        rules = ((id, it, _UNFINISHED[it["object"]]) for id, it in live.items() if it["object"] in _UNFINISHED)
        return FaultsSeen(
            seed=self._seed,
            calls=len(self._drawn),
            injected=dict(Counter(filter(None, self._drawn))),
            finished=finished,
            duplicates=[f"{live[later]['object']} {later} repeats {earlier}" for later, earlier in repeats.items()],
            half_made=[f"{it['object']} {id} {why}" for id, it, (why, holds) in rules if holds(twin, it)],
        )


def _asked_for(twin: Twin, request: Request, fresh: list[str]) -> str | None:
    """The object that a request to create one made, as against those that came with it."""
    kind = request.path.removeprefix("/v1/").strip("/").removesuffix("s").replace("/", ".")
    return next((id for id in fresh if (twin.get(id) or {}).get("object") == kind), None)


def _is_live(twin: Twin, made: dict[str, Any]) -> bool:
    charge = twin.get(made.get("latest_charge") or made["id"]) or {}
    undone = made.get("deleted") or made.get("active") is False or charge.get("refunded")
    return not undone and made.get("status") not in _UNDONE
