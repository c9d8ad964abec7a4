"""The server's side of one proxied MySQL connection: sends a command, and knows where its answer ends."""

from faultlab.app.services.mysql.channel import LONGEST, Channel

# Commands, packets and status flags are named as in the protocol's own documentation.
QUIT, INIT_DB, QUERY, FIELD_LIST, CHANGE_USER, PREPARE, EXECUTE = (bytes([it]) for it in (1, 2, 3, 4, 17, 22, 23))
SEND_LONG_DATA, CLOSE, RESET, SET_OPTION, FETCH, RESET_CONNECTION = (bytes([it]) for it in (24, 25, 26, 27, 28, 31))
OK, LOCAL_INFILE, EOF, ERROR = b"\x00", b"\xfb", b"\xfe", b"\xff"
IN_TRANSACTION, AUTOCOMMIT, MORE_RESULTS, CURSOR_EXISTS, NO_BACKSLASH_ESCAPES = 0x1, 0x2, 0x8, 0x40, 0x200
DEADLOCK = 1213

Answer = list[bytes]


def take_number(packet: bytes, at: int) -> tuple[int, int]:
    """A length-encoded integer, and where it ends."""
    size = {0xFC: 2, 0xFD: 3, 0xFE: 8}.get(packet[at], 0)
    return int.from_bytes(packet[at + 1 : at + 1 + size], "little") if size else packet[at], at + 1 + size


def has_failed(answer: Answer) -> bool:
    return answer[-1][:1] == ERROR


class Backend:
    def __init__(self, server: Channel, client: Channel, sends_eof: bool) -> None:
        self.status = 0
        self.is_busy = False
        self._server, self._client = server, client
        self._sends_eof = sends_eof

    async def run(self, command: bytes) -> Answer:
        kind, answer = command[:1], Answer()
        self._server.number = 0
        self._server.write(command)
        if kind in (QUIT, SEND_LONG_DATA, CLOSE):
            return answer
        self.is_busy = True
        if kind in (QUERY, EXECUTE):
            await self._read_result(answer)
            while not has_failed(answer) and self.status & MORE_RESULTS:
                await self._read_result(answer)
        elif kind in (FETCH, FIELD_LIST):
            await self._read_rows(answer)
        else:
            await self._read(answer, 1)
            if kind == PREPARE and not has_failed(answer):
                for count in (int.from_bytes(answer[0][at : at + 2], "little") for at in (7, 5)):
                    await self._read(answer, count and count + self._sends_eof)
            elif kind == RESET_CONNECTION:
                self.note(answer[0])
        self.is_busy = False
        return answer

    def note(self, last: bytes) -> None:
        """Follow the transaction by the packet that ends a result."""
        if last[:1] != ERROR:
            at = self._status_at(last)
            self.status = int.from_bytes(last[at : at + 2], "little")
        elif int.from_bytes(last[1:3], "little") == DEADLOCK:
            self.status &= ~IN_TRANSACTION

    def announce_more(self, answer: Answer) -> None:
        last = bytearray(answer[-1])
        last[self._status_at(answer[-1])] |= MORE_RESULTS
        answer[-1] = bytes(last)

    async def _read_result(self, answer: Answer) -> None:
        first = await self._server.read()
        if first[:1] == LOCAL_INFILE:
            self._client.write(*answer, first)
            answer.clear()
            while part := await self._client.read():
                self._server.write(part)
            self._server.write(b"")
            first = await self._server.read()
        answer.append(first)
        if first[:1] not in (OK, ERROR):
            await self._read(answer, take_number(first, 0)[0] + self._sends_eof)
            # With a cursor, the rows come only when they are fetched.
            if not has_failed(answer) and not (self._sends_eof and answer[-1][3] & CURSOR_EXISTS):
                await self._read_rows(answer)
        self.note(answer[-1])

    async def _read_rows(self, answer: Answer) -> None:
        while True:
            answer.append(packet := await self._server.read())
            if packet[:1] == ERROR or (packet[:1] == EOF and len(packet) < LONGEST):
                return

    async def _read(self, answer: Answer, count: int) -> None:
        for _ in range(count):
            answer.append(await self._server.read())
            if has_failed(answer):
                return

    def _status_at(self, last: bytes) -> int:
        if last[:1] == EOF and self._sends_eof:
            return 3
        return take_number(last, take_number(last, 1)[1])[1]
