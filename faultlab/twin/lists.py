"""Cursor pagination. Order is that of creation, not of `created`: a new clock may start earlier."""

import heapq
import operator
import sys
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby, islice
from typing import Any, TypeVar

from faultlab.twin.errors import StripeError, no_such
from faultlab.twin.fields import given
from faultlab.twin.params import Params
from faultlab.twin.resource import Resource
from faultlab.twin.store import Obj, created_at
from faultlab.twin.world import World

T = TypeVar("T")

PAGE = "limit:int starting_after ending_before"
LIST = f"{PAGE} created:range"

Bounds = int | dict[str, int | None] | None
# Ascending positions, in several runs that may overlap.
Candidates = Sequence[Sequence[int]]

_BOUNDS = {"gt": operator.gt, "gte": operator.ge, "lt": operator.lt, "lte": operator.le}


def in_range(value: int | None, bounds: Bounds) -> bool:
    if bounds is None:
        return True
    if value is None or isinstance(bounds, int):
        return value == bounds
    return all(bound is None or _BOUNDS[name](value, bound) for name, bound in bounds.items())


def limit(params: Params) -> int:
    """Stripe clamps a limit that is out of range."""
    return 10 if params.get("limit") is None else max(1, min(100, int(params["limit"])))


def first_within(latest: list[int], bounds: Bounds) -> int:
    """Everything before this position is too old for these bounds."""
    since = bounds.get("gte") or bounds.get("gt") if isinstance(bounds, dict) else bounds
    return 0 if since is None else bisect_left(latest, since)


def narrowest(world: World, kind: str, choices: list[Candidates]) -> Candidates:
    return min(choices, key=lambda runs: sum(map(len, runs)), default=[world.positions(kind)])


def between(candidates: Candidates, start: int, stop: int, *, backwards: bool) -> Iterator[int]:
    """Each position from `start` up to `stop` once, found only as it is needed."""
    runs = []
    for run in candidates:
        span = range(bisect_left(run, start), bisect_left(run, stop))
        runs.append(map(run.__getitem__, reversed(span) if backwards else span))
    return (position for position, _ in groupby(heapq.merge(*runs, reverse=backwards)))


def newest_first(
    world: World,
    params: Params,
    candidates: Candidates,
    start: int,
    locate: Callable[[str], int | None],
    load: Callable[[int], T | None],
    noun: str,
) -> dict[str, Any]:
    """One page of whatever `load` gives for the candidates from `start` on; it gives None to leave one out."""
    cursor, stop = _cursor(params), sys.maxsize
    if cursor:
        position = locate(params[cursor])
        if position is None:
            raise no_such(noun, params[cursor], cursor)
        if cursor == "starting_after":
            stop = position
        else:
            start = max(start, position + 1)
    loaded = map(load, between(candidates, start, stop, backwards=cursor != "ending_before"))
    return _envelope(world, params, (item for item in loaded if item is not None))


def page(
    world: World, params: Params, kind: str, where: Params, keep: Callable[[Obj], bool] | None = None
) -> dict[str, Any]:
    """One page of the objects whose fields equal `where`, read from the narrowest index.

    A list in `where` means any of its values, and a dot in a name reaches into a hash.
    """
    if where.get("customer") and world.lookup(where["customer"], "customer") is None:
        raise no_such("customer", where["customer"], "customer")
    allowed = {name: it if isinstance(it, list) else [it] for name, it in where.items() if it is not None}
    choices: list[Candidates] = [
        [world.positions(kind, name, value) for value in values]
        for name, values in allowed.items()
        if name.partition(".")[0] in world.indexed[kind]
    ]

    def locate(id: str) -> int | None:
        obj = world.lookup(id, kind)
        return obj["_position"] if obj else None

    def load(position: int) -> Obj | None:
        obj = world.at(position)
        matches = all(field_at(obj, name.split(".")) in values for name, values in allowed.items())
        in_time = in_range(created_at(obj), params.get("created"))
        return obj if matches and in_time and (keep is None or keep(obj)) else None

    start = first_within(world.latest, params.get("created"))
    return newest_first(world, params, narrowest(world, kind, choices), start, locate, load, kind)


def field_at(value: Any, path: Sequence[str]) -> Any:
    for name in path:
        value = value.get(name) if isinstance(value, dict) else None
    return value


def page_of(world: World, params: Params, items: Sequence[dict[str, Any]]) -> dict[str, Any]:
    """One page of an object's own list, such as an invoice's lines, in the order given."""
    cursor = _cursor(params)
    if cursor:
        ids = [item["id"] for item in items]
        if params[cursor] not in ids:
            raise no_such("object", params[cursor], cursor)
        index = ids.index(params[cursor])
        items = items[index + 1 :] if cursor == "starting_after" else items[:index][::-1]
    return _envelope(world, params, iter(items))


def listable(resource: Resource, path: str, filters: str = "") -> None:
    """Serve a list whose filters each compare the field of the same name."""

    @resource.route(f"GET {path}", f"{LIST} {filters}")
    def list_all(world: World, params: Params) -> dict[str, Any]:
        return page(world, params, resource.kind, given(params, filters.replace(":bool", "")))


def _cursor(params: Params) -> str | None:
    sent = [name for name in ("starting_after", "ending_before") if params.get(name)]
    if len(sent) > 1:
        raise StripeError("You may only specify one of these parameters: ending_before, starting_after.")
    return sent[0] if sent else None


def _envelope(world: World, params: Params, matches: Iterator[Any]) -> dict[str, Any]:
    size = limit(params)
    found = list(islice(matches, size + 1))
    data = found[:size][::-1] if params.get("ending_before") else found[:size]
    return {"object": "list", "data": data, "has_more": len(found) > size, "url": world.cause.path}
