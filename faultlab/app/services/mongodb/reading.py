"""Reads documents for facts."""

import re
import uuid
from collections.abc import Mapping
from typing import Any

from bson import UUID_SUBTYPE, Binary, DatetimeMS, DBRef, Decimal128, Timestamp, json_util
from bson.errors import BSONError

from faultlab import waits
from faultlab.app.errors import DatabaseError
from faultlab.app.services.database import plain
from faultlab.app.services.mongodb.contents import collections
from faultlab.app.services.mongodb.server import Connection
from faultlab.manifest import fill
from faultlab.manifest.placeholders import names_in

MOST_DOCUMENTS = 10_000

_CODE = ("$where", "$function", "$code")
_TYPES = ("$oid", "$date", "$uuid", "$binary", "$numberInt", "$numberLong", "$numberDouble", "$numberDecimal")


def filled(template: Any, values: Mapping[str, Any], *, in_expression: bool = False) -> Any:
    """A fact's `find` as a filter. Only what the manifest itself says can be an operator."""
    if isinstance(template, list | tuple):
        return [filled(it, values, in_expression=in_expression) for it in template]
    if not isinstance(template, Mapping):
        # In a list, a lone placeholder keeps its value's type.
        (value,) = fill([template], values)
        if not names_in(template):
            return value
        if isinstance(value, Mapping) and any(key.startswith("$") for key in value):
            raise DatabaseError(f"the value of {template} would be read as an operator. Save one of its fields")
        return {"$literal": value} if in_expression else value
    if any(key in _TYPES for key in template):
        return _typed(fill(template, values))
    result = {}
    for key, part in template.items():
        name = fill(key, values)
        if name.startswith("$") and names_in(key):
            raise DatabaseError(f"the value of {key} would be read as an operator")
        if name in _CODE and names_in(part):
            raise DatabaseError(f"{name} would run a placeholder's value as code. Use $expr")
        if name == "$regex" and isinstance(part, str):
            result[name] = fill(part, values, quote=re.escape)
        else:
            result[name] = filled(part, values, in_expression=(in_expression or name == "$expr") and name != "$literal")
    return result


async def matching(connection: Connection, name: str, wanted: Mapping[str, Any]) -> list[Any] | None:
    """Oldest first. None if no database has that collection."""
    found: list[Any] | None = None
    async for collection, described in collections(connection, name):
        order = [("$natural", 1)] if described["type"] == "collection" else None
        cursor = collection.find(wanted, sort=order, limit=MOST_DOCUMENTS + 1, max_time_ms=waits.QUERY * 1000)
        found = [*(found or ()), *map(_as_json, await cursor.to_list())]
        if len(found) > MOST_DOCUMENTS:
            raise DatabaseError(f"more than {MOST_DOCUMENTS} documents match. Narrow its find")
    return found


async def newest(connection: Connection, most: int) -> dict[str, list[dict[str, Any]]]:
    """As rows, so each has every field that another in its collection has."""
    tables: dict[str, list[dict[str, Any]]] = {}
    async for collection, described in collections(connection):
        if described["type"] == "collection":
            documents = await collection.find(sort=[("$natural", -1)], limit=most).to_list()
            tables.setdefault(collection.name, []).extend(map(_as_json, documents))
    blanks = {name: {field: None for row in rows for field in row} for name, rows in tables.items()}
    return {name: [blanks[name] | row for row in rows] for name, rows in tables.items()}


def _typed(extended_json: Mapping[str, Any]) -> Any:
    try:
        return json_util.loads(json_util.dumps(extended_json))
    except (BSONError, ValueError, TypeError, LookupError, ArithmeticError, AttributeError) as error:
        raise DatabaseError(f"its find has a wrong {next(iter(extended_json))}: {error}") from None


def _as_json(value: Any) -> Any:
    """Dates become Unix time, which `pick` and `expect` can compare."""
    if isinstance(value, Mapping):
        return {key: _as_json(it) for key, it in value.items()}
    if isinstance(value, list):
        return [_as_json(it) for it in value]
    if isinstance(value, DatetimeMS):
        return int(value) // 1000
    if isinstance(value, Timestamp):
        return value.time
    if isinstance(value, DBRef):
        return _as_json(value.as_doc())
    if isinstance(value, Binary) and value.subtype == UUID_SUBTYPE:
        return str(uuid.UUID(bytes=bytes(value)))
    if isinstance(value, int) and not isinstance(value, bool):
        # JMESPath does not take an Int64 for a number.
        return int(value)
    return plain(value.to_decimal() if isinstance(value, Decimal128) else value)
