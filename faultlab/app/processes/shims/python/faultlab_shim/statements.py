"""Tells which SQL statements write, and which begin or end a transaction.

The SQLite hook and faultlab's PostgreSQL proxy share it. shims/node/statements.cjs is its counterpart.
"""

from __future__ import annotations

import re
from functools import lru_cache
from typing import NamedTuple

_HIDDEN = r"""(?<![\w$])[eE]'(?:[^'\\]|\\.)*' | '[^']*'
    | (?<![\w$])\$(?P<tag>(?:[^\W\d]\w*)?)\$.*?\$(?P=tag)\$
    | --[^\n]* | /\*.*?\*/"""
_QUOTED = r""" "[^"]*" | `[^`]*` """
_NAME = rf"(?:{_QUOTED}|\[[^\]]*\]|[\w$]+)"
_FLAGS = re.VERBOSE | re.DOTALL | re.IGNORECASE
_TOKEN = re.compile(rf"(?P<hidden>{_HIDDEN}) | {_QUOTED} | ; | \bbegin\s+atomic\b", _FLAGS)
_FIRST_WORD = re.compile(r"(?:\s|--[^\n]*\n|/\*(?:[^*]|\*(?!/))*\*/)*(\w+)")
_WRITE = re.compile(
    rf"""(?: insert(?:\s+or\s+\w+)?\s+into | replace\s+into | merge\s+into | delete\s+from
           | update(?:\s+or\s+\w+)? )\b \s* (?:only\s+)? (?:{_NAME}\s*\.\s*)* (?P<table>{_NAME})""",
    _FLAGS,
)
# After a bracket, which FOR UPDATE and DO UPDATE never are.
_WRITE_AFTER_WITH = re.compile(rf"[()]\s*{_WRITE.pattern}", _FLAGS)
_KINDS = {
    "begin": "begin",
    "start": "begin",
    "commit": "commit",
    "end": "commit",
    "rollback": "rollback",
    "abort": "rollback",
    "savepoint": "savepoint",
    "release": "release",
}


class Statement(NamedTuple):
    kind: str
    """write, begin, commit, rollback, savepoint, release, rollback to, or other."""
    name: str = ""
    """The table that is written, the savepoint, or the word after BEGIN."""


OTHER = Statement("other")


def classify(sql: str) -> Statement:
    # Long statements carry their values inline and never come again.
    return _classify(sql) if len(sql) > 2000 else _remembered(sql)


def _classify(sql: str) -> Statement:
    first = _FIRST_WORD.match(sql)
    word = first[1].lower() if first else ""
    if word not in (*_KINDS, "insert", "update", "delete", "replace", "merge", "with"):
        return OTHER
    bare = _TOKEN.sub(lambda token: " " if token["hidden"] else token[0], sql).strip()
    if word in _KINDS:
        words = re.findall(r"[\w$]+", bare.lower())
        kind = "rollback to" if word == "rollback" and "to" in words[1:3] else _KINDS[word]
        names = words[1:2] if kind == "begin" else [] if kind in ("commit", "rollback") else words[-1:]
        return Statement(kind, "".join(names))
    write = _WRITE_AFTER_WITH.search(bare) if word == "with" else _WRITE.match(bare)
    if write is None:
        return OTHER
    table = write["table"]
    return Statement("write", table[1:-1] if table[0] in '"`[' else table.lower())


_remembered = lru_cache(maxsize=1024)(_classify)


def split(sql: str) -> list[str]:
    """The statements of a PostgreSQL query, each with its semicolon."""
    statements, start = [], 0
    for token in _TOKEN.finditer(sql) if ";" in sql else ():
        if token[0] == ";":
            statements.append(sql[start : token.end()])
            start = token.end()
        elif token[0][0] in "bB":
            # A function's body follows, whose semicolons end nothing.
            break
    return [statement for statement in (*statements, sql[start:]) if not _is_blank(statement)]


def _is_blank(sql: str) -> bool:
    return not _FIRST_WORD.match(sql) and "(" not in _TOKEN.sub("", sql)
