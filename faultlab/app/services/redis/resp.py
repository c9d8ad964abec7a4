"""Redis's wire format, in versions 2 and 3."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

Command = list[bytes]

_LONGEST_LINE = 1 << 16
_LONGEST_WORD = 512 << 20
_INLINE_WORD = re.compile(rb"""\s*([^\s"']*)(?:"((?:\\.|[^"\\])*)"|'((?:\\'|[^'])*)')?(?=\s|\Z)""")
_ESCAPE = re.compile(rb"\\(?:x([0-9a-fA-F]{2})|(.))")
_ESCAPED = {b"n": b"\n", b"r": b"\r", b"t": b"\t", b"b": b"\b", b"a": b"\a"}


class Incomplete(Exception):
    """More bytes must come first."""


class Refusal(str):
    """An error reply."""


def encode(command: Sequence[bytes]) -> bytes:
    return b"*%d\r\n" % len(command) + b"".join(b"$%d\r\n%b\r\n" % (len(word), word) for word in command)


def text(word: bytes) -> str:
    return word.decode(errors="backslashreplace")


def take_commands(buffer: bytearray) -> Iterator[Command]:
    """Takes the whole commands off the front. Raises ValueError at what is no command."""
    while buffer:
        try:
            command, end = _multibulk(buffer) if buffer[0] == ord("*") else _inline(buffer)
        except Incomplete:
            return
        del buffer[:end]
        if command:
            yield command


def parse_reply(data: bytes | bytearray, start: int = 0) -> tuple[Any, int]:
    """The reply and where it ends. Strings stay bytes. Raises Incomplete, or ValueError."""
    line, at = _line(data, start)
    kind, rest = line[:1], line[1:]
    if kind == b"_" or (kind in b"$*" and rest == b"-1"):
        return None, at
    if kind in b"$=!":
        word, at = _word(data, at, int(rest))
        return Refusal(text(word)) if kind == b"!" else word[4:] if kind == b"=" else word, at
    if kind in b"*~>%":
        items = []
        for _ in range(int(rest) * (2 if kind == b"%" else 1)):
            item, at = parse_reply(data, at)
            items.append(item)
        return dict(zip(items[::2], items[1::2], strict=True)) if kind == b"%" else items, at
    if kind in b":(,":
        return float(rest) if kind == b"," else int(rest), at
    return Refusal(text(rest)) if kind == b"-" else rest == b"t" if kind == b"#" else rest, at


def _multibulk(buffer: bytearray) -> tuple[Command, int]:
    line, at = _line(buffer, 0)
    command = []
    for _ in range(int(line[1:])):
        line, at = _line(buffer, at)
        if line[:1] != b"$":
            raise ValueError("expected '$'")
        word, at = _word(buffer, at, int(line[1:]))
        command.append(word)
    return command, at


def _inline(buffer: bytearray) -> tuple[Command, int]:
    line, end = _line(buffer, 0, b"\n")
    line, command, at = line.strip(), [], 0
    while at < len(line):
        if not (found := _INLINE_WORD.match(line, at)):
            raise ValueError("unbalanced quotes in request")
        bare, double, single = found.groups(b"")
        double = _ESCAPE.sub(lambda it: bytes([int(it[1], 16)]) if it[1] else _ESCAPED.get(it[2], it[2]), double)
        command.append(bare + double + single.replace(b"\\'", b"'"))
        at = found.end()
    return command, end


def _line(data: bytes | bytearray, start: int, ending: bytes = b"\r\n") -> tuple[bytes, int]:
    if (end := data.find(ending, start)) < 0:
        raise Incomplete if len(data) - start < _LONGEST_LINE else ValueError("too long a line")
    return bytes(data[start:end]), end + len(ending)


def _word(data: bytes | bytearray, start: int, length: int) -> tuple[bytes, int]:
    if not 0 <= length <= _LONGEST_WORD:
        raise ValueError("invalid bulk length")
    if len(data) < start + length + 2:
        raise Incomplete
    return bytes(data[start : start + length]), start + length + 2
