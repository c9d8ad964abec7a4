"""One attempt to deliver one event."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import aiohttp
import pydantic_core

_HEADERS = {
    "Content-Type": "application/json; charset=utf-8",
    "User-Agent": "Stripe/1.0 (+https://stripe.com/docs/webhooks)",
}
_REPLY_KEPT = 2000


@dataclass(frozen=True)
class Answer:
    status: int | None
    """None when no answer came."""
    text: str
    """The start of the reply, or what went wrong."""

    @property
    def accepted(self) -> bool:
        """Only a 2xx counts. Stripe takes a redirect for a failure."""
        return self.status is not None and 200 <= self.status < 300


def encode(event: Mapping[str, Any]) -> bytes:
    """The body as Stripe writes it: indented UTF-8, which a parse and a dump do not give back."""
    try:
        # The standard library indents in pure Python, many times more slowly.
        return pydantic_core.to_json(event, indent=2)
    except ValueError:
        # Half of a surrogate pair has no UTF-8 form, and its backslash form is also its JSON escape.
        return json.dumps(event, indent=2, ensure_ascii=False).encode(errors="backslashreplace")


async def post(session: aiohttp.ClientSession, url: str, body: bytes, signature: str | None, timeout: float) -> Answer:
    headers = _HEADERS if signature is None else {**_HEADERS, "Stripe-Signature": signature}
    limit = aiohttp.ClientTimeout(total=timeout)
    try:
        async with session.post(url, data=body, headers=headers, allow_redirects=False, timeout=limit) as reply:
            start = await reply.content.read(_REPLY_KEPT)
            async for _ in reply.content.iter_any():
                pass
            return Answer(reply.status, start.decode(errors="replace"))
    except TimeoutError:
        return Answer(None, f"no answer in {timeout:g} s")
    except (aiohttp.ClientError, OSError) as error:
        return Answer(None, str(error) or type(error).__name__)
