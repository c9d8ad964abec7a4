"""Tells what a MySQL statement does. Its quotes, comments and ways to write are not those of other databases."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

_FLAGS = re.VERBOSE | re.DOTALL | re.IGNORECASE
_COMMENT = r"(?:--(?=\s|$)|\#)[^\n]* | /\*.*?\*/"
_STRINGS = {True: r""" '(?:[^'\\]|\\.)*+' | "(?:[^"\\]|\\.)*+" """, False: r""" '[^']*' | "[^"]*" """}
"""By whether a backslash escapes."""
_TOKENS = {escapes: re.compile(rf"{it} | `[^`]*` | {_COMMENT} | ;", _FLAGS) for escapes, it in _STRINGS.items()}
NAME = r"""(?: `(?:[^`]|``)+` | "[^"]+" | [\w$]+ )"""
_TABLE = rf"(?:{NAME}\s*\.\s*)? (?P<name>{NAME})"
_MODIFIERS = r"(?:\s+(?:low_priority|high_priority|delayed|quick|ignore)\b)*"
_WRITE = rf"""(?: (?:insert|replace)\b {_MODIFIERS} (?:\s+into\b)? | update\b {_MODIFIERS} [\s(]*
                | delete\b .*? \bfrom\b | load\s+(?:data|xml)\b .*? \binto\s+table\b ) \s* {_TABLE}"""

Kind = Literal[
    "write", "call", "commit", "begin", "autocommit on", "use", "log file", "global", "define", "compound", "other"
]
_PATTERNS: list[tuple[Kind, str]] = [
    ("other", r"select\b"),
    # After a bracket, which FOR UPDATE never is. REPLACE there would be the function.
    ("write", rf"(?: with\b .*? \)\s*(?=update|delete) | set\s+statement\b .*? \bfor\s+ )? {_WRITE}"),
    ("call", rf"call\b \s* {_TABLE}"),
    ("commit", r"commit\b"),
    ("compound", r"begin\s+not\s+atomic\b | (?:if|case|loop|while|repeat|for|declare)\b | \w+\s*:"),
    ("compound", r"(?:create|alter)\b (?!\s+(?:temporary\s+)?table\b) .*? \b(?:trigger|procedure|function|event)\b"),
    ("begin", r"begin\b | start\s+transaction\b"),
    ("global", r"set\s+ (?:(?:global|persist)\s|@@(?:global|persist)\.)"),
    ("autocommit on", r"set\b .*? (?:\s|,|@@|\.)autocommit \s*:?=\s* (?:1|on|true)\b"),
    ("use", rf"use\b \s* (?P<name>{NAME}|[^\s;]+) \s*;?\s*$"),
    ("define", r"(?:create|alter|drop|rename|execute)\b"),
    ("other", ""),
]
_COMPILED = [(kind, re.compile(rf"\s*(?:{pattern})", _FLAGS)) for kind, pattern in _PATTERNS]
_READ = re.compile(r"\s*select\b", _FLAGS)
_SETS_LOG_FILE = re.compile(r"(?:general_log|slow_query_log|log_slow_query)_file`?\s*:?=", _FLAGS)
_VERSIONED = re.compile(r"/\*M?!\d*(.*)\*/", re.DOTALL)


class Statement(NamedTuple):
    kind: Kind
    name: str = ""
    """The table that is written, the procedure that is called, or the database that is used."""


OTHER = Statement("other")


def classify(sql: str, escapes: bool = True) -> Statement:
    if _READ.match(sql):
        return OTHER
    bare = _TOKENS[escapes].sub(_bare, sql)
    kind, found = next((kind, found) for kind, pattern in _COMPILED if (found := pattern.match(bare)))
    # Also in a string or a body, which the server may run later.
    if kind != "write" and _SETS_LOG_FILE.search(sql):
        return Statement("log file")
    return Statement(kind, unquoted(found.groupdict().get("name") or ""))


def split(sql: str, escapes: bool = True) -> Iterator[str]:
    """A query's statements. From one that may have a body, whose semicolons end nothing, the rest stays whole."""
    start, last = 0, len(sql.rstrip("; \t\r\n"))
    for token in _TOKENS[escapes].finditer(sql, 0, last) if ";" in sql[:last] else ():
        if token[0] == ";":
            if classify(sql[start : token.start()], escapes).kind == "compound":
                break
            yield sql[start : token.start()]
            start = token.end()
    yield sql[start:]


def outside_strings(sql: str, escapes: bool = True) -> Iterator[tuple[str, str]]:
    """Pairs of SQL text and the string or comment after it."""
    start = 0
    for token in _TOKENS[escapes].finditer(sql):
        if token[0][0] not in "`;" and not _VERSIONED.match(token[0]):
            yield sql[start : token.start()], token[0]
            start = token.end()
    yield sql[start:], ""


def quoted(name: str) -> str:
    return "`" + name.replace("`", "``") + "`"


def unquoted(name: str) -> str:
    return name[1:-1].replace("``", "`") if name.startswith(("`", '"')) else name


def _bare(token: re.Match[str]) -> str:
    """Double quotes stay, since they may hold a name. So does a comment that the server runs."""
    if versioned := _VERSIONED.match(token[0]):
        return f" {versioned[1]} "
    return token[0] if token[0][0] in '`";' else " "
