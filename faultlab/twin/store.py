"""Objects, their indexes, and an undo log.

Every write goes through `add` or `set`, and a nested value is replaced, never changed in place. That keeps
snapshots shallow and lets a refused request, or a preview, be rolled back.
"""

from bisect import bisect_left, insort
from collections.abc import Callable, Mapping
from functools import cache
from typing import Any


class Obj(dict[str, Any]):
    """A stored object in the newest API version's shape. Keys that start with `_` are the twin's own."""


class View(dict[str, Any]):
    """An object at one moment, with everything that any API version embeds in it."""


def public(view: dict[str, Any]) -> dict[str, Any]:
    """A shallow copy without the twin's own keys."""
    shown = view.copy()
    for name in _own_keys(tuple(view)):
        del shown[name]
    return shown


@cache
def _own_keys(names: tuple[str, ...]) -> list[str]:
    return [name for name in names if name[0] == "_"]


Key = tuple[str, str, Any]


def index_key(kind: str, field: str = "", value: Any = None) -> Key:
    # Search ignores case; lists check their matches again.
    return kind, field, value.lower() if isinstance(value, str) else value


class Store:
    def __init__(self, indexed: Mapping[str, tuple[str, ...]]) -> None:
        self.indexed = indexed
        self.objects: list[Obj] = []
        self.created: list[str] = []
        self.undo: list[Callable[[], object]] = []
        self._ids: dict[str, Obj] = {}
        # Users choose some ids, so a product, a price and a coupon can all be called "pro".
        self._kinds: dict[tuple[str, str], Obj] = {}
        self._index: dict[Key, list[int]] = {}

    def __getitem__(self, id: str) -> Obj:
        return self._ids[id]

    def detach(self) -> None:
        """After a shallow copy of the store: stop sharing whatever can change."""
        self.objects = [Obj(obj) for obj in self.objects]
        self.created = list(self.created)
        self.undo = []
        self._ids = {id: self.objects[obj["_position"]] for id, obj in self._ids.items()}
        self._kinds = {key: self.objects[obj["_position"]] for key, obj in self._kinds.items()}
        self._index = {key: list(positions) for key, positions in self._index.items()}

    def lookup(self, id: str | None, kind: str | None = None) -> Obj | None:
        return self._kinds.get((kind, id or "")) if kind else self._ids.get(id or "")

    def of(self, kind: str, id: str) -> Obj:
        return self._kinds[kind, id]

    def positions(self, kind: str, field: str = "", value: Any = None) -> list[int]:
        """Where in `objects` the matches are, oldest first."""
        return self._index.get(index_key(kind, field, value), [])

    def select(self, kind: str, field: str = "", value: Any = None) -> list[Obj]:
        found = (self.objects[position] for position in self.positions(kind, field, value))
        return [obj for obj in found if not field or obj[field] == value]

    def insert(self, obj: Obj) -> Obj:
        obj["_position"] = len(self.objects)
        self.objects.append(obj)
        self.created.append(obj["id"])
        self.undo += [self.objects.pop, self.created.pop]
        self._put(self._ids, obj["id"], obj)
        self._put(self._kinds, (obj["object"], obj["id"]), obj)
        keys = self._keys(obj)
        self._move(obj, set(), keys)
        self.undo.append(lambda: self._move(obj, keys, set()))
        return obj

    def set(self, obj: Obj, /, **changes: Any) -> None:
        old = {name: obj[name] for name in changes if name in obj}
        added = changes.keys() - old.keys()

        def restore() -> None:
            self._write(obj, old)
            for name in added:
                del obj[name]

        self._write(obj, changes)
        self.undo.append(restore)

    def undo_to(self, length: int) -> None:
        while len(self.undo) > length:
            self.undo.pop()()

    def _put(self, table: dict[Any, Obj], key: Any, obj: Obj) -> None:
        old = table.get(key)
        table[key] = obj
        self.undo.append(lambda: table.pop(key) if old is None else table.update({key: old}))

    def _write(self, obj: Obj, changes: dict[str, Any]) -> None:
        if "_deleted" not in changes and changes.keys().isdisjoint(self.indexed[obj["object"]]):
            obj.update(changes)
            return
        before = self._keys(obj)
        obj.update(changes)
        self._move(obj, before, self._keys(obj))

    def _keys(self, obj: Obj) -> "Keys":
        if obj["_deleted"]:
            return set()
        kind = obj["object"]
        keys = {index_key(kind)}
        for field in self.indexed[kind]:
            if field == "metadata":
                keys.update(index_key(kind, f"metadata.{key}", text) for key, text in obj[field].items())
            elif obj[field] is not None:
                keys.add(index_key(kind, field, obj[field]))
        return keys

    def _move(self, obj: Obj, old: "Keys", new: "Keys") -> None:
        for key in old - new:
            del self._index[key][bisect_left(self._index[key], obj["_position"])]
        for key in new - old:
            insort(self._index.setdefault(key, []), obj["_position"])


Keys = set[Key]
