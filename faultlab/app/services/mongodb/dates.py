"""Puts MongoDB on the copy's clock.

A reset puts the clock back, which mongod would take only with a slow restart. So it keeps the real time, and
whatever asks it for the date is rewritten on the way.
"""

import re
from collections.abc import Mapping
from typing import Any

from bson import DatetimeMS, Int64

from faultlab.app.sandbox.clock.clock import Clock
from faultlab.app.services.mongodb.messages import Message

_ASKS_THE_DATE = re.compile(rb"\$\$NOW\0|\$currentDate\0")
# Where commands, and the statements that they list, keep each sort of thing.
_STATEMENTS = ("updates", "deletes", "ops")
_FILTERS = ("filter", "query", "q")
_UPDATES = ("u", "update", "updateMods")
_EXPRESSIONS = ("pipeline", "let", "projection", "fields")
# A view outlasts this moment, so `clock_moved` sees to it.
_DEFINITIONS = ("create", "collMod")


def date_on(clock: Clock, *, seconds_ago: float = 0) -> DatetimeMS:
    return DatetimeMS(int((clock.now() - seconds_ago) * 1000))


def on_the_clock(request: Message, clock: Clock) -> bytes:
    if not clock.ahead or request.name in _DEFINITIONS or not _ASKS_THE_DATE.search(request.whole):
        return request.whole
    body = _statement(request.body, clock)
    for name in _STATEMENTS:
        if statements := request.documents(name):
            body[name] = [_statement(it, clock) if isinstance(it, Mapping) else it for it in statements]
    return request.rewritten(body)


def in_filter(part: Any, clock: Clock) -> Any:
    """Outside $expr, "$$NOW" is only text."""
    if isinstance(part, list):
        return [in_filter(it, clock) for it in part]
    if not isinstance(part, Mapping):
        return part
    ways = {"$expr": in_expression, "$and": in_filter, "$or": in_filter, "$nor": in_filter}
    return {key: ways[key](it, clock) if key in ways else it for key, it in part.items()}


def in_expression(part: Any, clock: Clock) -> Any:
    if isinstance(part, list):
        return [in_expression(it, clock) for it in part]
    if isinstance(part, Mapping) and "$literal" not in part:
        return {key: (in_filter if key == "$match" else in_expression)(it, clock) for key, it in part.items()}
    return {"$add": [part, Int64(clock.ahead * 1000)]} if part == "$$NOW" else part


def _statement(statement: Mapping[str, Any], clock: Clock) -> dict[str, Any]:
    ways = dict.fromkeys(_FILTERS, in_filter) | dict.fromkeys(_EXPRESSIONS, in_expression)
    ways |= dict.fromkeys(_UPDATES, _in_update)
    return {key: ways[key](it, clock) if key in ways else it for key, it in statement.items()}


def _in_update(part: Any, clock: Clock) -> Any:
    if isinstance(part, list):
        return in_expression(part, clock)
    if not (isinstance(part, Mapping) and isinstance(asked := part.get("$currentDate"), Mapping)):
        return part
    dates = [name for name, how in asked.items() if isinstance(how, bool) or _is_date_type(how)]
    already_set = part.get("$set", {})
    if not isinstance(already_set, Mapping) or any(name in already_set for name in dates):
        # The server refuses it.
        return part
    others = {name: how for name, how in asked.items() if name not in dates}
    return {**part, "$set": {**already_set, **dict.fromkeys(dates, date_on(clock))}, "$currentDate": others}


def _is_date_type(how: Any) -> bool:
    return isinstance(how, Mapping) and how.get("$type") == "date"
