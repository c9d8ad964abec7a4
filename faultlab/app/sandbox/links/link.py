"""What a link is, whichever proxy carries it."""

import asyncio
import socket
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Literal, Protocol

Dial = Callable[[], Awaitable[socket.socket | asyncio.Protocol]]
"""Reaches a link's server: over a socket, or directly if it is in this process."""

Kind = Literal["latency", "bandwidth", "hang", "reset", "cut", "slice", "down"]


@dataclass(frozen=True)
class Toxic:
    """One fault on a link's replies."""

    kind: Kind
    amount: int = 0
    """Milliseconds of latency, KB/s of bandwidth, bytes let through before a cut, or a slice's size."""


class Link(Protocol):
    def connection(self) -> asyncio.Protocol:
        """For a client that came in another way than by the link's own listener."""

    async def add(self, toxic: Toxic) -> None:
        """Replaces any earlier toxic. Open connections feel it from their next bytes."""

    async def lift(self) -> None:
        """Remove the toxic, and close the connections that it hung."""

    async def close(self) -> None: ...
