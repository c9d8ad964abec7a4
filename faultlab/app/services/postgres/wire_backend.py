"""The server's side of one proxied PostgreSQL connection: what it was asked, and what it has answered."""

import asyncio
from collections import deque

from faultlab.app.services.postgres.wire_client import Client

# Messages are named by their first byte, as in the protocol's own documentation.
QUERY, PARSE, BIND, EXECUTE, SYNC, FLUSH, CLOSE, FUNCTION_CALL = (bytes([code]) for code in b"QPBESHCF")
COPY_DONE, COPY_FAIL = b"c", b"f"
COMPLETE, EMPTY, SUSPENDED, ERROR, READY, COPY_IN = (bytes([code]) for code in b"CIsEZG")
CHUNK = 1 << 16


def message(kind: bytes, body: bytes = b"") -> bytes:
    return kind + (len(body) + 4).to_bytes(4) + body


def take_messages(buffer: bytearray) -> list[bytes]:
    """Remove the whole messages from the buffer's start."""
    messages, start = [], 0
    while len(buffer) - start >= 5:
        end = start + 1 + max(4, int.from_bytes(buffer[start + 1 : start + 5]))
        if end > len(buffer):
            break
        messages.append(bytes(buffer[start:end]))
        start = end
    del buffer[:start]
    return messages


class Backend:
    def __init__(self, server: asyncio.StreamWriter, client: Client) -> None:
        self.in_block = False
        """Inside BEGIN ... COMMIT."""
        self.written: str | None = None
        """The first table that the open transaction wrote."""
        self.failed = False
        """The open transaction met an error, so the server refuses or skips statements."""
        self.skipping = False
        """The server ignores everything up to the next Sync."""
        self.withheld: list[bytes] | None = None
        """Answers that the client may not hear yet."""
        self._server = server
        self._client = client
        self._unsent: list[bytes] = []
        self._unanswered: deque[bytes] = deque()
        self._copying = False
        self._caught_up = asyncio.Event()

    def send(self, whole: bytes) -> None:
        kind = whole[:1]
        self._unsent.append(whole)
        if kind in (COPY_DONE, COPY_FAIL):
            self._copying = False
        elif kind == SYNC and not self._copying:
            self.skipping = False
            self._unanswered.append(SYNC)
        elif kind in (EXECUTE, QUERY, FUNCTION_CALL) and not self.skipping:
            self._unanswered.append(EXECUTE if kind == EXECUTE else QUERY)

    async def flush(self) -> None:
        if self._unsent:
            self._server.write(b"".join(self._unsent))
            self._unsent.clear()
            await self._server.drain()

    async def catch_up(self) -> None:
        """Wait until all that was sent has run, so that the transaction's state is known and not guessed."""
        if self._unanswered and self._unanswered[-1] == EXECUTE:
            # Left alone, the server would not answer before the client's own Sync or Flush.
            self.withhold()
            self._unsent.append(message(FLUSH))
        await self.flush()
        # A COPY ends only when the client has sent its data, so it cannot be waited for.
        while self._unanswered and not self._copying:
            self._caught_up.clear()
            await self._caught_up.wait()

    def withhold(self) -> list[bytes]:
        if self.withheld is None:
            self.withheld = []
        return self.withheld

    def release(self) -> None:
        if self.withheld:
            self._client.write(b"".join(self.withheld))
        self.withheld = None

    async def carry_answers(self, answers: asyncio.StreamReader) -> None:
        buffer = bytearray()
        while data := await answers.read(CHUNK):
            buffer += data
            messages = take_messages(buffer)
            for whole in messages:
                self._note(whole)
            if self.withheld is not None:
                self.withheld += messages
            else:
                self._client.write(b"".join(messages))
                await self._client.writer.drain()
            self._caught_up.set()
        self.release()

    def _note(self, whole: bytes) -> None:
        kind, waiting = whole[:1], self._unanswered
        if kind in (COMPLETE, EMPTY, SUSPENDED) and waiting and waiting[0] == EXECUTE:
            waiting.popleft()
        elif kind == ERROR:
            self.failed, self._copying = True, False
            if not waiting or waiting[0] != QUERY:
                while waiting and waiting[0] != SYNC:
                    waiting.popleft()
                self.skipping = not waiting
        elif kind == COPY_IN:
            self._copying = True
            # The server ignores a Sync that was sent ahead of the data.
            if list(waiting) == [EXECUTE, SYNC]:
                waiting.pop()
        elif kind == READY:
            while waiting and waiting.popleft() == EXECUTE:
                pass
            self.failed, self.skipping = whole[5:] == b"E", False
            if not waiting:
                self.in_block = whole[5:] != b"I"
                self.written = self.written if self.in_block else None
