"""Finds and fills `{name}` in text, in tables and in shell commands."""

import json
import re
import shlex
from collections.abc import Callable, Iterator, Mapping
from typing import Any, TypeVar, cast

T = TypeVar("T")

APP_NAMES = frozenset(
    {"port", "app_url", "data_dir", "database_url", "stripe_url", "smtp_port"}
    | {"secret_key", "publishable_key", "webhook_secret"}
)
URL_PARTS = ("url", "host", "port", "name", "user", "password")
"""A throw-away server has a placeholder for each, such as {redis_url}, and the database also {database_host}."""
CUSTOMER_NAMES = frozenset({"email", "user", "purchase", "payment_method", "card_token", "customer"})

_PLACEHOLDER = re.compile(r"\{([A-Za-z_][\w.-]*)\}")
_TOKEN = re.compile(r"\$\{(?!\{)|\{\{|\}\}?|" + _PLACEHOLDER.pattern)


class Unfilled(KeyError):
    """A placeholder that has no value yet."""

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.name = name


def names_in(template: object, *, command: bool = False) -> frozenset[str]:
    if isinstance(template, str):
        return frozenset(name for _, name in _split(template, command) if name)
    if isinstance(template, Mapping):
        return names_in([*template, *template.values()])
    if isinstance(template, list | tuple):
        return frozenset(name for item in template for name in names_in(item))
    return frozenset()


def fill(template: T, values: Mapping[str, Any], *, quote: Callable[[str], str] | None = None) -> T:
    """Fill a string, or all strings in a list or table, where a lone placeholder keeps its value's type."""

    def text(template: str) -> str:
        return "".join(
            literal + ((quote or str)(_text(name, values)) if name else "")
            for literal, name in _split(template, command=False)
        )

    def nested(item: Any) -> Any:
        if isinstance(item, str):
            lone = _PLACEHOLDER.fullmatch(item)
            if lone and not isinstance(value := _value(lone[1], values), str):
                return value
            return text(item)
        if isinstance(item, Mapping):
            return {text(key): nested(value) for key, value in item.items()}
        if isinstance(item, list | tuple):
            return type(item)(nested(value) for value in item)
        return item

    return cast(T, text(template) if isinstance(template, str) else nested(template))


def fill_command(template: str, values: Mapping[str, Any]) -> str:
    """Fill a shell command so that every value stays text, inside quotes or not.

    A value with special characters travels in a shell variable. The shell never runs what a variable
    expands to, so even syntax that `_Quotes` misreads cannot turn a value into a command.
    """
    assignments: list[str] = []
    command = ""
    quotes = _Quotes()
    for literal, name in _split(template, command=True):
        command += literal
        quotes.read(literal)
        if name is None:
            continue
        value = _text(name, values).replace("\0", "")
        if shlex.quote(value) == value:
            command += value
            continue
        variable = f"_faultlab_{len(assignments)}"
        assignments.append(f"{variable}={shlex.quote(value)}; ")
        command += {'"': "${%s}", "'": "'\"${%s}\"'"}.get(quotes.open[-1], '"${%s}"') % variable
    return "".join(assignments) + command


class _Quotes:
    """Which quotes and substitutions are open at the end of the shell text read so far."""

    def __init__(self) -> None:
        self.open = [""]

    def read(self, text: str) -> None:
        escaped = False
        for index, char in enumerate(text):
            inside = self.open[-1]
            if escaped:
                escaped = False
            elif char == inside:
                self.open.pop()
            elif inside == "'":
                continue
            elif char == "\\":
                escaped = True
            elif char == "(" and (inside != '"' or text[index - 1 : index] == "$"):
                self.open.append(")")
            elif char == "`" or (char in "'\"" and inside != '"'):
                self.open.append(char)


def _split(template: str, command: bool) -> Iterator[tuple[str, str | None]]:
    """Pairs of literal text and the placeholder after it. In a command, `${...}` is the shell's."""
    position = expansions = 0
    while token := _TOKEN.search(template, position):
        before, found, position = template[position : token.start()], token[0], token.end()
        if token[1]:
            yield before, token[1]
        elif found == "${" and command:
            expansions += 1
            yield before + found, None
        elif found == "${":
            position -= 1
            yield before + "$", None
        else:
            if found[0] == "}" and expansions:
                expansions -= 1
                position = token.start() + 1
            yield before + found[0], None
    yield template[position:], None


def _value(name: str, values: Mapping[str, Any]) -> Any:
    if values.get(name) is None:
        raise Unfilled(name)
    return values[name]


def _text(name: str, values: Mapping[str, Any]) -> str:
    value = _value(name, values)
    return json.dumps(value) if isinstance(value, bool | dict | list) else str(value)
