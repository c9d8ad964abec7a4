"""Leads whatever database name the app uses to the one database that facts read."""

import re

from faultlab.app.processes.shims.python.faultlab_shim.statements import split

DATABASE = "postgres"

_NAME = r'(?P<name>"(?:[^"]|"")+"|[\w$]+)'
_START = r"(?:\s|--[^\n]*\n|/\*(?:[^*]|\*(?!/))*\*/)*"
_SETS = re.compile(
    rf"{_START}alter\s+(?:(?:role|user)\s+\S+\s+in\s+)?database\s+{_NAME}\s+(?:set(?!\s+tablespace)|reset)\b", re.I
)
_MANAGES = re.compile(
    rf"{_START}(?:create|drop|alter|comment\s+on|(?:grant|revoke)\s[\w\s,]+?\son)\s+database\s+(?:if\s+exists\s+)?{_NAME}",
    re.I,
)
_NOTHING = "do $$ begin end $$;"


def is_scratch(name: str) -> bool:
    """Prisma and its like rehearse migrations in a shadow database, and wipe it."""
    return bool(re.search(r"(^|[\W_])shadow(db)?($|[\W_])", name, re.I))


def redirect(sql: str) -> str:
    """Every database exists already, and every user has its owner's rights. Its settings go to the one database."""
    if "database" not in sql.lower():
        return sql
    statements = split(sql)
    redirected = [*map(_redirect, statements)]
    return sql if redirected == statements else "".join(redirected)


def _redirect(statement: str) -> str:
    found = _SETS.match(statement) or _MANAGES.match(statement)
    if found is None or is_scratch(found["name"]):
        return statement
    if found.re is _MANAGES:
        return _NOTHING
    return statement[: found.start("name")] + DATABASE + statement[found.end("name") :]
