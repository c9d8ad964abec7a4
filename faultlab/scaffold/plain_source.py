"""Reads Ruby, PHP, Go and Java as text, which is enough to find routes and what they call."""

import re
from collections.abc import Iterator

_STRING = r""""(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|`[^`]*`"""
_BRACKET = re.compile(rf"{_STRING}|[][(){{}},]")


def without_comments(text: str, *, hashes: bool = False, slashes: bool = True) -> str:
    comments = [*([r"#(?![\[{])[^\n]*"] if hashes else []), *([r"//[^\n]*", r"/\*[\s\S]*?\*/"] if slashes else [])]
    return re.sub(f"({_STRING})|{'|'.join(comments)}", lambda found: found[1] or "", text)


def end_of(code: str, start: int) -> int:
    """Just after the bracket that closes the first one from `start` on."""
    return next((found.end() for found, depth in _brackets(code, start) if not depth and found[0] != ","), len(code))


def arguments_at(code: str, start: int) -> list[str]:
    """Of the call whose opening bracket is at `start`."""
    arguments, last = [], start + 1
    for found, depth in _brackets(code, start):
        if not depth or (depth == 1 and found[0] == ","):
            arguments.append(code[last : found.start()].strip())
            last = found.end()
        if not depth:
            break
    return arguments


def first_string(code: str) -> str | None:
    found = re.search(_STRING, code)
    return found[0][1:-1] if found else None


def line_at(code: str, position: int) -> str:
    return code[code.rfind("\n", 0, position) + 1 :].partition("\n")[0]


def _brackets(code: str, start: int) -> Iterator[tuple[re.Match[str], int]]:
    depth = 0
    for found in _BRACKET.finditer(code, start):
        if len(found[0]) == 1:
            depth += (found[0] in "([{") - (found[0] in ")]}")
            yield found, depth
