"""For a manifest with no facts: proposes some from the database cells that one purchase changed."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

Row = dict[str, Any]
Tables = dict[str, list[Row]]

MOST_ROWS = 2000
_MOST_CELLS = 12
_MOST_FACTS = 3
_BOOKKEEPING = re.compile(
    r"(?i)(^|_)(id|at|on|time|date|timestamp|version|created|updated|token|secret)$|[a-z](At|Id)$"
)
_ONE_OFF = re.compile(r"^[a-z]{2,6}_(test_)?[A-Za-z0-9]{14,}|^\d{4}-\d\d-\d\d|^\d{10,}|.{60}")
_NO_DATABASE = """# For an app with a database, set `database` under [app], and faultlab will propose facts.
# Or ask the app itself, at an address of its own:
# [facts.access]
# get = "/me"
# pick = "has_access"
# expect = "%s\""""
_HINTS = (
    "# These are guesses from that one purchase. Keep those that state a rule of yours. If refunds or\n"
    "# disputes take something back, say so in expect: (payments - full_refunds - disputes).",
    "# These are guesses from that one subscription. Keep those that state a rule of yours, and make each expect\n"
    "# hold after a plan change, a failed renewal and a cancellation: `subscriptions` counts past_due as live.",
)


def without_a_database(*, recurring: bool) -> str:
    return _NO_DATABASE % ("subscriptions > 0" if recurring else "payments > 0")


@dataclass(frozen=True)
class _Owner:
    """What picks one customer's rows: a column that holds a value of theirs, or a key into a table that has one."""

    column: str
    value: str = ""
    parent: "tuple[str, _Owner] | None" = None

    def sql(self, kind: str) -> str:
        if self.parent is None:
            return f"{_name(self.column, kind)} = :{self.value}"
        table, owner = self.parent
        return f"{_name(self.column, kind)} in (select id from {_name(table, kind)} where {owner.sql(kind)})"


@dataclass(frozen=True)
class _Change:
    table: str
    owner: _Owner
    column: str | None = None
    """None for new rows, which `after` counts."""
    before: Any = None
    after: Any = None
    lasting: bool = False
    """Whether the row is the customer's own, and not one made for this purchase."""

    def told(self) -> str:
        if self.column is None:
            return f"{self.table}: {self.after} new row{'s' * (self.after > 1)}"
        return f"{self.table}.{self.column}: {self.before!r} -> {self.after!r}"

    def source(self, kind: str) -> list[str]:
        """The lines that read it. None are known for Redis, nor for MongoDB across two collections."""
        if kind == "redis" or (kind == "mongodb" and self.owner.parent):
            return []
        if kind == "mongodb":
            find = {self.owner.column: f"{{{self.owner.value}}}"}
            find |= {self.column: self.after} if self.column and not self.lasting else {}
            pairs = ", ".join(f"{json.dumps(key)} = {json.dumps(value)}" for key, value in find.items())
            pick = f"[0].{json.dumps(self.column)}" if self.lasting else "length(@)"
            return [f"mongodb = {_toml(self.table)}", f"find = {{ {pairs} }}", f"pick = {_toml(pick)}"]
        rows, column = f"from {_name(self.table, kind)} where {self.owner.sql(kind)}", _name(self.column or "", kind)
        rows += f" and {column} = {_literal(self.after)}" if self.column and not self.lasting else ""
        return ["sql = " + _toml(f"select {column if self.lasting else 'count(*)'} {rows}")]

    def fact(self, truth: Mapping[str, Any]) -> tuple[str, str, Any] | None:
        """Its name, expect and default. None where one purchase does not show the rule."""
        subscribed = truth["status"] != "none"
        paid = "invoices_paid" if subscribed else "payments"
        if self.column is None:
            each = "" if self.after == 1 else f"{self.after} * "
            return None if subscribed else (self.table, each + paid, None)
        if not self.lasting:
            expect = f"status == {self.after!r}" if self.after == truth["status"] else None if subscribed else paid
            return (f"{self.table}_{self.column}", expect, None) if expect else None
        numbers = all(type(it) in (int, float) for it in (self.before or 0, self.after))
        if subscribed and self.after == truth["status"]:
            expect = f"{self.before!r} if status == 'none' else status"
        elif numbers and (step := self.after - (self.before or 0)) != 1 and truth[paid]:
            expect = f"{f'{self.before} + ' if self.before else ''}{step} * {paid}"
            return self.column, expect, self.before or 0
        else:
            expect = f"{self.after!r} if {'subscriptions' if subscribed else paid} else {self.before!r}"
        return self.column, expect, self.before


def propose(dumps: list[Tables], values: Mapping[str, Any], truth: Mapping[str, Any], kind: str) -> str:
    """From the database after signing up, before paying and after paying. `kind` is its name in the manifest."""
    changes = sorted(_changes(dumps[0], dumps[1], dumps[2], values), key=lambda it: (not it.lasting, it.column is None))
    if not changes:
        return "# A purchase changed no row that could be tied to the customer, so no fact can be proposed."
    found = ((change.fact(truth), change.source(kind)) for change in changes)
    facts = list({fact[0]: (*fact, source) for fact, source in found if fact and source}.values())
    # Where the app keeps Stripe's status, its other columns may well outlive the subscription.
    facts = [fact for fact in facts if "status" in fact[1]] or facts
    lines = ["# One purchase changed:", *(f"#   {change.told()}" for change in changes[:_MOST_CELLS])]
    lines.append(
        _HINTS[truth["status"] != "none"] if facts else "# No fact can be proposed from that. Write one yourself."
    )
    for name, expect, default, source in facts[:_MOST_FACTS]:
        lines += ["", f"[facts.{re.sub(r'[^A-Za-z0-9_]', '_', name)}]", *source]
        lines += [f"default = {json.dumps(default)}"] * (default is not None) + [f"expect = {_toml(expect)}"]
    return "\n".join(lines)


def _changes(signed_up: Tables, unpaid: Tables, paid: Tables, values: Mapping[str, Any]) -> Iterator[_Change]:
    for table, (owner, rows) in _owned(paid, values).items():
        key = "id" if "id" in rows[0] else next(iter(rows[0]))
        earlier = {repr(row.get(key)): row for row in unpaid.get(table, ())}
        first = {repr(row.get(key)) for row in signed_up.get(table, ())}
        if new := [row for row in rows if repr(row.get(key)) not in earlier]:
            yield _Change(table, owner, after=len(new))
        for row in rows:
            # A document may gain a field.
            old = earlier.get(repr(row.get(key)))
            for column, before in (dict.fromkeys(row) | old).items() if old else ():
                after = row.get(column)
                telling = isinstance(after, int | float | str) and not _ONE_OFF.search(str(after))
                if before != after and telling and not _BOOKKEEPING.search(column):
                    yield _Change(table, owner, column, before, after, repr(row.get(key)) in first)


def _owned(tables: Tables, values: Mapping[str, Any]) -> dict[str, tuple[_Owner, list[Row]]]:
    """Each table's rows for this customer: by a value of theirs, or by a key into a table that has one."""
    # A small number, such as a saved id, could match any column.
    marks = {name: value for name, value in values.items() if isinstance(value, str) and len(value) > 7}
    owned: dict[str, tuple[_Owner, list[Row]]] = {}
    for name, mark in marks.items():
        for table, rows in tables.items():
            column = next((column for row in rows for column, cell in row.items() if cell == mark), None)
            if column is not None and table not in owned:
                owned[table] = _Owner(column, name), [row for row in rows if row.get(column) == mark]
    for parent, (owner, parents) in list(owned.items()):
        ids, noun = [row.get("id") for row in parents], parent.lower().rpartition("_")[2].removesuffix("s")
        for table, rows in tables.items():
            keys = [it for it in (rows[0] if rows else ()) if it.lower().replace("_", "") == f"{noun}id"]
            if keys and table not in owned and (theirs := [row for row in rows if row.get(keys[0]) in ids]):
                owned[table] = _Owner(keys[0], parent=(parent, owner)), theirs
    return owned


def _name(name: str, kind: str) -> str:
    """Always quoted, since any word may be a keyword in one of the dialects."""
    return _quoted(name, "`" if kind == "mysql" else '"')


def _literal(value: Any) -> str:
    return _quoted(value, "'") if isinstance(value, str) else str(value).lower()


def _quoted(text: str, quote: str) -> str:
    return quote + text.replace(quote, quote * 2) + quote


def _toml(text: str) -> str:
    """A string that needs no backslashes for SQL's quotes, where that is possible."""
    if '"' in text and text.isprintable() and "'''" not in text:
        return f"'''{text}'''" if "'" in text else f"'{text}'"
    return json.dumps(text, ensure_ascii=False)
