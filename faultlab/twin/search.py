"""Stripe's search query language, and the lag of its index."""

import operator
import re
from dataclasses import dataclass
from itertools import islice
from typing import Any

from faultlab.twin.errors import StripeError, Unsupported
from faultlab.twin.lists import Candidates, between, field_at, first_within, limit, narrowest
from faultlab.twin.params import Params
from faultlab.twin.resource import Resource
from faultlab.twin.store import Obj
from faultlab.twin.world import World

_QUOTED = r""""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'"""
_CLAUSE = re.compile(
    rf"\s*(-?)([\w.]+)(?:\[({_QUOTED})\])?\s*(>=|<=|[:~<>=])\s*({_QUOTED}|[\w.-]+)(?:\s+(AND|OR)\b)?\s*",
    re.IGNORECASE,
)
_ORDER = {">": operator.gt, ">=": operator.ge, "<": operator.lt, "<=": operator.le}


@dataclass(frozen=True)
class Clause:
    negated: bool
    path: tuple[str, ...]
    operator: str
    value: str | None

    def matches(self, obj: Obj) -> bool:
        return self._compare(field_at(obj, self.path)) != self.negated

    def _compare(self, actual: Any) -> bool:
        if self.value is None or actual is None:
            return self.value is None and actual in (None, "")
        if self.operator in _ORDER:
            return isinstance(actual, int) and bool(_ORDER[self.operator](actual, int(self.value)))
        text = str(actual).lower()
        return self.value.lower() in text if self.operator == "~" else self.value.lower() == text


def searchable(resource: Resource, path: str, fields: str) -> None:
    @resource.route(f"GET {path}/search", "query! limit:int page")
    def search(world: World, params: Params) -> dict[str, Any]:
        clauses, either = _parse(params["query"])
        for clause in clauses:
            if clause.path[0] != "metadata" and ".".join(clause.path) not in fields.split():
                raise Unsupported(f"searching {path} by {'.'.join(clause.path)}")
        stop = params.get("page") or str(len(world.created))
        if not stop.isdecimal():
            raise StripeError("Invalid page.", param="page")
        candidates = _candidates(world, resource.kind, clauses, either)
        start = 0 if either else max(_first_possible(world, clause) for clause in clauses)
        objects = map(world.at, between(candidates, start, int(stop), backwards=True))
        combine = any if either else all
        matches = (o for o in objects if _indexed(world, o) and combine(c.matches(o) for c in clauses))
        found = list(islice(matches, limit(params) + 1))
        data, more = found[: limit(params)], len(found) > limit(params)
        return {
            "object": "search_result",
            "data": data,
            "has_more": more,
            "next_page": str(data[-1]["_position"]) if more else None,
            "url": world.cause.path,
        }


def _indexed(world: World, obj: Obj) -> bool:
    epoch, born = obj["_born"]
    old_enough = epoch < world.clock.epoch or world.clock.now - born >= world.search_lag
    return bool(old_enough) and not obj.get("_inline")


def _first_possible(world: World, clause: Clause) -> int:
    is_floor = clause.path == ("created",) and clause.operator in (">", ">=") and not clause.negated
    return first_within(world.latest, int(clause.value)) if is_floor and clause.value else 0


def _candidates(world: World, kind: str, clauses: list[Clause], either: bool) -> Candidates:
    indexes = [
        world.positions(kind, ".".join(clause.path), clause.value)
        for clause in clauses
        if clause.operator == ":"
        and not clause.negated
        and clause.value is not None
        and clause.path[0] in world.indexed[kind]
    ]
    if either:
        return indexes if len(indexes) == len(clauses) else [world.positions(kind)]
    return narrowest(world, kind, [[index] for index in indexes])


def _parse(query: str) -> tuple[list[Clause], bool]:
    """The clauses, and whether they are joined by OR."""
    clauses, joins, position = [], [], 0
    while position < len(query):
        found = _CLAUSE.match(query, position)
        if found is None or (found[4] in _ORDER and not _unquote(found[5]).isdecimal()):
            raise Unsupported(f"the search query {query!r}", param="query")
        negated, field, key, comparison, value, join = found.groups()
        path = (field, _unquote(key)) if key else tuple(field.split("."))
        clauses.append(Clause(bool(negated), path, comparison, None if value.lower() == "null" else _unquote(value)))
        joins.append((join or "AND").upper())
        position = found.end()
    if len(set(joins[:-1])) > 1:
        raise StripeError("A search query cannot mix AND and OR.", param="query")
    return clauses, "OR" in joins[:-1]


def _unquote(text: str) -> str:
    return re.sub(r"\\(.)", r"\1", text[1:-1]) if text[0] in "'\"" else text
