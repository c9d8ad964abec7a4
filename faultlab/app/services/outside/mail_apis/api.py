"""What describes a mail service, and the readers that the services share. A request that is wrong is a ValueError."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from faultlab.app.services.mailbox import Message, addresses
from faultlab.app.services.outside.wire import Reply, Request


@dataclass(frozen=True)
class Sent:
    messages: Sequence[Message]
    reply: Reply
    key: str | None = None


@dataclass(frozen=True)
class MailApi:
    name: str
    sends: Mapping[str, Callable[[Request], Sent]]
    """By the path that is posted to."""
    invalid: Callable[[str], Reply]
    unavailable: Reply
    takes: Callable[[Request], bool] = lambda _: True
    """For a path that also serves other ends."""
    offers_key: bool = False
    if_repeated: Reply | None = None
    if_changed: Reply | None = None


def table(value: object) -> dict[str, Any]:
    """An object, by its keys in lower case, with the empty ones left out."""
    if not isinstance(value, dict | None):
        raise ValueError("An object was expected.")
    return {key.lower(): item for key, item in (value or {}).items() if item not in (None, "", [], {})}


def tables(value: object) -> list[dict[str, Any]]:
    if not isinstance(value, list) or not value:
        raise ValueError("A list with at least one item was expected.")
    return [table(item) for item in value]


def message(to: object, subject: object, content: object, template: object = None, values: object = None) -> Message:
    """`to` and `content` may be nested in any way. `values` are for the template, or for names in the text."""
    fields = [it for it in _strings(to, only="email") if it]
    if not (recipients := addresses(fields)):
        # Mail services take a display name with a bare comma or bracket in it.
        recipients = addresses(found for it in fields for found in re.findall(r"<([^<>]+)>", it))
    if not recipients:
        raise ValueError("The message has no valid recipient.")
    named = table(values) if isinstance(values, dict) else {}
    body = _render("\n".join(_strings([content, values])), named)
    return Message(recipients, _render(str(subject or ""), named), body, f"template {template}" if template else "")


def _render(text: str, values: Mapping[str, Any]) -> str:
    def value(found: re.Match[str]) -> str:
        return str(values.get((found[1] or found[2]).lower(), found[0]))

    return re.sub(r"\{\{\{? ?(?:params\.)?(\w+) ?\}\}\}?|%recipient\.(\w+)%", value, text) if values else text


def _strings(value: object, only: str | None = None) -> Iterator[str]:
    left = [value]
    while left:
        item = left.pop()
        if isinstance(item, dict):
            left += reversed([it for key, it in item.items() if only in (None, key.lower())])
        elif isinstance(item, list | tuple):
            left += reversed(item)
        elif isinstance(item, str):
            yield item
