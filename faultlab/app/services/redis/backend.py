"""The server's side of one proxied Redis connection. Replies pass through unread unless someone waits for one."""

import asyncio
import secrets
from contextlib import suppress
from typing import Any

from faultlab.app.services.client import Client
from faultlab.app.services.redis.resp import Command, Incomplete, encode, parse_reply


class Backend:
    def __init__(self, server: asyncio.StreamWriter, client: Client) -> None:
        self._server, self._client = server, client
        self._unsent: list[bytes] = []
        self._withheld: bytearray | None = None
        self._marker = b"faultlab-" + secrets.token_hex(8).encode()
        self._caught_up: asyncio.Future[None] | None = None
        self._copy = bytearray()
        self._overheard: asyncio.Future[Any] | None = None

    def send(self, command: Command) -> None:
        self._unsent.append(encode(command))

    def flush(self) -> None:
        if self._unsent and not self._server.is_closing():
            self._server.write(b"".join(self._unsent))
        self._unsent.clear()

    async def drain(self) -> None:
        self.flush()
        await self._server.drain()

    def catch_up(self) -> asyncio.Future[None]:
        """Done once the server has run all that it was sent. Its replies are withheld until `release`."""
        self._withheld = self._withheld or bytearray()
        self._caught_up = asyncio.get_running_loop().create_future()
        self.send([b"ECHO", self._marker])
        self.flush()
        return self._caught_up

    def release(self, *, but_last: bytes = b"") -> None:
        withheld, self._withheld = self._withheld, None
        if withheld:
            self._client.write(bytes(withheld).removesuffix(but_last))

    def overhear(self) -> asyncio.Future[Any]:
        """The next reply, which the client also gets."""
        self._copy, self._overheard = bytearray(), asyncio.get_running_loop().create_future()
        return self._overheard

    async def carry_replies(self, replies: asyncio.StreamReader) -> None:
        echo = b"$%d\r\n%b\r\n" % (len(self._marker), self._marker)
        while data := await replies.read(1 << 16):
            if self._overheard is not None and not self._overheard.done():
                self._overhear(self._overheard, data)
            if self._withheld is None:
                self._client.write(data)
                # The reply to a pop is still wanted when the client has gone.
                with suppress(OSError):
                    await self._client.writer.drain()
                continue
            self._withheld += data
            at = self._withheld.find(echo, max(0, len(self._withheld) - len(data) - len(echo)))
            if at >= 0 and self._caught_up is not None and not self._caught_up.done():
                del self._withheld[at : at + len(echo)]
                self._caught_up.set_result(None)

    def _overhear(self, overheard: asyncio.Future[Any], data: bytes) -> None:
        self._copy += data
        try:
            overheard.set_result(parse_reply(self._copy)[0])
        except Incomplete:
            pass
        except (ValueError, TypeError):
            overheard.set_result(None)
