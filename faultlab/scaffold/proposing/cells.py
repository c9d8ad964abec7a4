"""Finds one customer's rows in a database, and what could be read from them."""

import json
import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from faultlab.scaffold.proposing.quoting import sql_name, sql_value, toml

Row = dict[str, Any]
Tables = dict[str, list[Row]]

# A story's customer is new, so their rows are among each table's newest.
MOST_ROWS = 60
_MOST_KINDS = 5
_BOOKKEEPING = re.compile(r"(?i)(^|_)(id|uuid|version|created|updated|modified|inserted|synced)(_?at)?$|(?-i:[a-z]Id$)")
_PRIVATE = re.compile(
    r"(?i)token|secret|passw|hash|salt|key$|otp|(^|_)(pin|ip|code)$|mail$|phone|address|postal|zip|birth|card|last4"
    r"|iban|(^|first|last|full|user|display|customer)_?name$|city|country"
)
_ID = re.compile(r"[a-z]{2,6}_(test_)?[A-Za-z0-9]{14,}|[0-9a-f-]{24,}")
_WORD = re.compile(r"([A-Z]?[a-z]{1,16}|[A-Z]{1,16})([ _-]([A-Z]?[a-z]{1,16}|[A-Z]{1,16})){0,2}")


@dataclass(frozen=True)
class Sample:
    """One database after one step of a story."""

    tables: Tables
    values: Mapping[str, Any]
    """The customer's placeholders."""
    truth: Mapping[str, Any]
    facts: Mapping[str, Any] = field(default_factory=dict)
    """What the manifest's own facts read."""


@dataclass(frozen=True)
class Owner:
    """What picks one customer's rows: a column that holds a value of theirs, or a key into a table that has one."""

    column: str
    value: str = ""
    parent: "tuple[str, Owner] | None" = None

    def rows(self, table: str, sample: Sample) -> list[Row]:
        if self.parent is None:
            wanted = [sample.values.get(self.value)]
        else:
            wanted = [row.get("id") for row in self.parent[1].rows(self.parent[0], sample)]
        return [
            it for it in sample.tables.get(table, ()) if (cell := it.get(self.column)) is not None and cell in wanted
        ]

    def sql(self, kind: str) -> str:
        if self.parent is None:
            return f"{sql_name(self.column, kind)} = :{self.value}"
        table, owner = self.parent
        return f"{sql_name(self.column, kind)} in (select id from {sql_name(table, kind)} where {owner.sql(kind)})"


@dataclass(frozen=True)
class Cell:
    table: str
    owner: Owner
    how: Literal["value", "count", "sum"]
    column: str = ""
    having: Any = None
    """With a column, a count is of the rows that have this there."""

    @property
    def label(self) -> str:
        return f"{self.table}.{self.column}" if self.column else f"the rows of {self.table}"

    def read(self, rows: Sequence[Row]) -> Any:
        if self.how == "count":
            return sum(not self.column or row.get(self.column) == self.having for row in rows)
        if self.how == "sum":
            return sum(row.get(self.column) or 0 for row in rows)
        return rows[0].get(self.column) if rows else None

    def source(self, kind: str) -> list[str]:
        """The lines that read it. None are known for Redis, nor for MongoDB across two collections."""
        if kind == "redis" or (kind == "mongodb" and self.owner.parent):
            return []
        # A manifest would take braces in a name for a placeholder.
        if not all(re.fullmatch(r"[\w .$-]*", it) for it in (self.table, self.column, self.owner.column)):
            return []
        is_filtered = self.how == "count" and self.column
        if kind == "mongodb":
            find = {self.owner.column: f"{{{self.owner.value}}}"} | ({self.column: self.having} if is_filtered else {})
            pairs, name = (
                ", ".join(f"{json.dumps(k)} = {json.dumps(v)}" for k, v in find.items()),
                json.dumps(self.column),
            )
            pick = {"value": f"[0].{name}", "count": "length(@)", "sum": f"sum([].{name})"}[self.how]
            return [f"mongodb = {toml(self.table)}", f"find = {{ {pairs} }}", f"pick = {toml(pick)}"]
        column = sql_name(self.column, kind)
        what = {"value": column, "count": "count(*)", "sum": f"coalesce(sum({column}), 0)"}[self.how]
        where = self.owner.sql(kind) + (f" and {column} = {sql_value(self.having)}" if is_filtered else "")
        return ["sql = " + toml(f"select {what} from {sql_name(self.table, kind)} where {where}")]


def is_word(value: Any) -> bool:
    """Whether it may be shown: a number, or a label such as `past_due`. An id, address or token never is."""
    if isinstance(value, str):
        return bool(_WORD.fullmatch(value))
    return value is None or (isinstance(value, int | float) and math.isfinite(value))


def changing_cells(samples: Sequence[Sample]) -> Iterator[tuple[Cell, list[Any]]]:
    """Each with its value in every sample."""
    for table, owner in _owners(samples).items():
        owned = [owner.rows(table, it) for it in samples]
        for cell in _cells(table, owner, owned):
            values = [cell.read(rows) for rows in owned]
            if any(it != values[0] for it in values):
                yield cell, values


def _cells(table: str, owner: Owner, owned: Sequence[Sequence[Row]]) -> Iterator[Cell]:
    columns: dict[str, list[Any]] = defaultdict(list)
    for row in (row for rows in owned for row in rows):
        for column, value in row.items():
            columns[column].append(value)
    # A row that is there from signing up is the customer's own. One that comes with a purchase may be one of many.
    is_single = all(len(rows) <= 1 for rows in owned) and (bool(owned[0]) or "subscri" in table.lower())
    if not is_single:
        yield Cell(table, owner, "count")
    for column, values in columns.items():
        present = [it for it in values if it is not None]
        if column == owner.column or _BOOKKEEPING.search(column) or _PRIVATE.search(column) or not present:
            continue
        if all(_ID.fullmatch(str(it)) for it in present):
            continue
        if is_single:
            yield Cell(table, owner, "value", column)
        elif all(type(it) in (int, float) and abs(it) < 10**9 for it in present):
            yield Cell(table, owner, "sum", column)
        elif all(map(is_word, present)) and len(kinds := dict.fromkeys(present)) <= _MOST_KINDS:
            yield from (Cell(table, owner, "count", column, it) for it in kinds if len(kinds) > 1)


def _owners(samples: Sequence[Sample]) -> dict[str, Owner]:
    """For each table, whatever picks the customer's rows in most samples."""
    found: dict[str, Counter[Owner]] = defaultdict(Counter)
    for sample in samples:
        # A small number, such as a saved id, could match any column.
        marks = {it: name for name, it in reversed(list(sample.values.items())) if isinstance(it, str) and len(it) > 7}
        for table, rows in sample.tables.items():
            cells = ((column, cell) for row in rows for column, cell in row.items() if isinstance(cell, str))
            found[table].update(dict.fromkeys((Owner(it, marks[cell]) for it, cell in cells if cell in marks), 1))
    owners = {table: max(them, key=lambda it: (them[it], it.value == "email")) for table, them in found.items() if them}
    keys = dict.fromkeys(
        (table, it) for one in samples for table, rows in one.tables.items() for row in rows[:1] for it in row
    )
    for parent, owner in list(owners.items()):
        noun = parent.lower().rpartition("_")[2].removesuffix("s")
        for table, column in keys:
            if table not in owners and column.lower().replace("_", "") == f"{noun}id":
                owners[table] = Owner(column, parent=(parent, owner))
    return owners
