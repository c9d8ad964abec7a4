"""Finds the JSON values in a stream of bytes that may also hold log lines."""

import io
import json
import math
import re
from collections.abc import Iterator
from itertools import accumulate
from typing import Any

from webhook_replayer.errors import ReplayError

MAX_CHARACTERS = 64_000_000
MAX_DEPTH = 100

# Colours and links. JSON cannot hold a raw escape character, so this never alters an event.
_TERMINAL_CODES = re.compile(r"\x1b(?:\[[0-9;?]*[A-Za-z]|\][^\x07\x1b]*(?:\x07|\x1b\\))")
# A log line may start with a bracket too, as in "[200] POST" and "[Wed, 10 Jun".
_OPENING = re.compile(r'\{|\[\s*(?:[\[\]{"]|$)')
_EVENT_MARK = re.compile(r'"object"\s*:\s*"(?:v2\.core\.)?event"')
_STRAY_JSON = re.compile(r'"[^"]*"\s*:|[\]}]|"\{')
_NOT_BRACKETS = re.compile(r'"(?:[^"\\]++|\\.)*+"?|[^"\[\]{}]++')
_GAP = re.compile(r"[\s,\ufeff\x1e\x1a\u200b]*")
_UNDECODED = re.compile("[\udc80-\udcff]")
_NOT_TEXT = "is not UTF-8 or UTF-16 text. Unpack it if it is compressed, or save it as UTF-8."


def values_in(stream: io.BufferedReader, name: str) -> Iterator[tuple[int, Any]]:
    """Each top-level value with the line on which it starts. Only one is in memory at a time."""
    held: list[str] = []
    first = depth = size = 0
    for number, line in _lines(stream, name):
        if not held:
            start = _start_of_json(line, f"{name}: line {number}")
            if start is None:
                continue
            line, first, depth, size = " " * start + line[start:], number, 0, 0
        if _UNDECODED.search(line):
            raise ReplayError(f"{name}: line {number} {_NOT_TEXT}")
        held.append(line)
        size += len(line)
        steps = (1 if bracket in "[{" else -1 for bracket in _NOT_BRACKETS.sub("", line))
        for depth in accumulate(steps, initial=depth):  # noqa: B020
            if depth > MAX_DEPTH:
                raise ReplayError(f"{name}: line {number} is nested more than {MAX_DEPTH} deep.")
        if size > MAX_CHARACTERS:
            raise _too_long(name, first)
        if depth <= 0:
            yield from _parse("".join(held), name, first)
            held.clear()
    if held:
        yield from _parse("".join(held), name, first)


def _lines(stream: io.BufferedReader, name: str) -> Iterator[tuple[int, str]]:
    # With surrogateescape, a log line in a console's code page does not spoil the events round it.
    text = io.TextIOWrapper(stream, json.detect_encoding(stream.peek(4)[:4]), "surrogateescape")
    number = 0
    try:
        while line := text.readline(MAX_CHARACTERS + 1):
            number += 1
            if len(line) > MAX_CHARACTERS:
                raise _too_long(name, number)
            if "\0" in line:
                raise ReplayError(f"{name}: line {number} has a NUL character, so it {_NOT_TEXT}")
            yield number, _TERMINAL_CODES.sub("", line)
    except UnicodeError:
        raise ReplayError(f"{name}: {_NOT_TEXT}") from None
    finally:
        if not stream.closed:
            text.detach()


def _start_of_json(line: str, place: str) -> int | None:
    """None for a log line. What looks like a piece of an event is never skipped in silence."""
    start = _after_gap(line, 0)
    if _OPENING.match(line, start):
        return start
    mark = _EVENT_MARK.search(line)
    if _STRAY_JSON.match(line, start) or (mark and "{" not in line[: mark.start()]):
        raise ReplayError(
            f"{place} has a piece of JSON outside any object. Look for a missing {{, for quotes "
            "round the whole event, or for a prefix on each of its lines."
        )
    return line.index("{") if mark else None


def _parse(text: str, name: str, line: int) -> Iterator[tuple[int, Any]]:
    decoder = json.JSONDecoder(parse_float=_finite, parse_constant=_finite)
    position = counted = 0
    while (position := _after_gap(text, position)) < len(text):
        line += text.count("\n", counted, position)
        counted = position
        if not _OPENING.match(text, position):
            start = _start_of_json(text[position:], f"{name}: line {line}")
            if start is None:
                return
            position += start
        try:
            value, position = decoder.raw_decode(text, position)
        except json.JSONDecodeError as error:
            line += text.count("\n", counted, min(error.pos, len(text.rstrip())))
            raise ReplayError(f"{name}: line {line} is not valid JSON: {_mend(error)}") from None
        except ValueError as error:
            number = str(error).partition(":")[0][:70]
            raise ReplayError(
                f"{name}: the value at line {line} has a number that cannot be sent ({number}). "
                "Write null or an ordinary number."
            ) from None
        yield line, value


def _mend(error: json.JSONDecodeError) -> str:
    rest = error.doc[error.pos : error.pos + 200].strip()
    if not rest:
        return "it ends in the middle of a value. Was it cut off?"
    advice = ""
    if rest[0] in "'\u2018\u2019\u201c\u201d":
        advice = " JSON takes only straight double quotes."
    elif rest[0] in "/#":
        advice = " Remove the comment."
    elif error.doc[: error.pos + 1].rstrip("]}").rstrip().endswith(",") and rest[0] in ",]}":
        advice = " Remove the last comma."
    elif rest[0] == "{":
        advice = " Is a comma missing, or the event before it cut off?"
    problem = error.msg.removesuffix(" at").removesuffix(" starting")
    return f"{problem} at column {error.colno}, near {rest.splitlines()[0][:30]!r}.{advice}"


def _after_gap(text: str, position: int) -> int:
    gap = _GAP.match(text, position)
    return gap.end() if gap else position


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError(text)
    return number


def _too_long(name: str, line: int) -> ReplayError:
    return ReplayError(
        f"{name}: the value at line {line} is over the limit of {MAX_CHARACTERS:,} characters. "
        "Save one event on each line, which has no limit."
    )
