"""A call to another service, and its reply, as plain values."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import unquote

from faultlab.manifest.outside import Route

MAX_TEXT = 256 * 1024
_ATTACHMENT = re.compile(r"(?<![A-Za-z0-9+/])[A-Za-z0-9+/]{2000,}")
_JSON_ESCAPE = re.compile(r"\\+u00([2-7][0-9a-fA-F])")


@dataclass(frozen=True)
class Request:
    target: Route
    query: str
    headers: Mapping[str, str]
    """By their names in lower case."""
    body: bytes

    def json(self) -> Any:
        """Raises ValueError if the body is not JSON."""
        try:
            return json.loads(self.body)
        except RecursionError:
            raise ValueError("The body is nested too deeply.") from None

    def text(self) -> str:
        """All of it, with the escapes of URLs and of JSON undone, even where one is inside the other."""
        lines = [f"{self.target}?{self.query}", *(f"{name}: {value}" for name, value in self.headers.items())]
        text = "\n".join([*lines, _ATTACHMENT.sub("", self.body.decode(errors="replace"))])
        if len(text) > MAX_TEXT:
            text = f"{text[: MAX_TEXT // 2]}\n{text[-MAX_TEXT // 2 :]}"
        for _ in range(2):
            text = _JSON_ESCAPE.sub(lambda found: chr(int(found[1], 16)), unquote(text))
        return text


@dataclass(frozen=True)
class Reply:
    status: int
    body: bytes = b""
    headers: Mapping[str, str] = field(default_factory=dict)


def json_reply(status: int, value: object, headers: Mapping[str, str] | None = None) -> Reply:
    return Reply(status, json.dumps(value).encode(), {"Content-Type": "application/json", **(headers or {})})
