"""What a link is, whichever proxy carries it."""

import asyncio
import socket
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Literal, Protocol, get_args

Dial = Callable[[], Awaitable[socket.socket | asyncio.Protocol]]
"""Reaches a link's server: over a socket, or directly if it is in this process."""

Kind = Literal["latency", "bandwidth", "hang", "reset", "cut", "slice", "down"]


@dataclass(frozen=True)
class Toxic:
    """One fault on a link's replies."""

    kind: Kind
    amount: int = 0
    """Milliseconds of latency, KB/s of bandwidth, bytes let through before a cut, or a slice's size."""

    def __post_init__(self) -> None:
        if self.kind not in get_args(Kind):
            raise ValueError(f"unknown toxic {self.kind!r}")
        if self.amount < (1 if self.kind in ("bandwidth", "slice") else 0):
            raise ValueError(f"{self.kind} cannot have an amount of {self.amount}")


class Link(Protocol):
    async def add(self, toxic: Toxic) -> None:
        """Replaces any earlier toxic. Open connections feel it from their next bytes."""

    async def lift(self) -> None:
        """Remove the toxic, and close the connections that it hung."""

    async def close(self) -> None: ...
