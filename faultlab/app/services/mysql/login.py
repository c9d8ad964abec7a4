"""Lets the app in whoever it says it is, and logs in to the server in its place."""

import ssl
from dataclasses import dataclass

from faultlab.app.services.mysql.backend import CHANGE_USER, EOF, ERROR, take_number
from faultlab.app.services.mysql.channel import Channel

USER = "faultlab_proxy"
"""No name that an app would choose, so `setup` can change or drop its own accounts."""

MULTI_STATEMENTS, DEPRECATE_EOF = 1 << 16, 1 << 24
_WITH_DB, _SSL, _SECURE, _PLUGIN_AUTH, _ATTRIBUTES, _LONG_AUTH = (1 << it for it in (3, 11, 15, 19, 20, 21))
# Compression, optional metadata and query attributes would change how packets are read.
_NOT_OFFERED = 1 << 5 | 1 << 25 | 1 << 26 | 1 << 27
# Of MariaDB's own capabilities, the only one that does not. It tells JSON from text.
_EXTENDED_METADATA = 1 << 3
_NATIVE, _SHA2 = b"mysql_native_password", b"caching_sha2_password"


@dataclass
class Request:
    """What the app asked for, at first or in a change of user."""

    database: str
    proof: bytes
    plugin: bytes
    character_set: bytes = b""


class Login:
    capabilities: int
    thread: int
    """The server's id of this connection."""

    def __init__(self, client: Channel, server: Channel) -> None:
        self._client, self._server = client, server

    async def greet(self, tls: ssl.SSLContext) -> Request:
        greeting = bytearray(await self._server.read())
        if greeting[:1] == ERROR:
            self._client.write(bytes(greeting))
            raise EOFError
        at = greeting.index(0, 1) + 1
        self.thread = int.from_bytes(greeting[at : at + 4], "little")
        offered = int.from_bytes(greeting[at + 13 : at + 15] + greeting[at + 18 : at + 20], "little")
        offered = offered & ~_NOT_OFFERED | _SSL
        greeting[at + 13 : at + 15], greeting[at + 18 : at + 20] = _four(offered)[:2], _four(offered)[2:]
        extended = greeting[at + 27] & _EXTENDED_METADATA
        greeting[at + 27 : at + 31] = _four(extended)
        self._challenge = bytes(greeting[at + 4 : at + 12] + greeting[at + 31 : at + 44])
        self._plugin = bytes(greeting[at + 44 :]).rstrip(b"\0")
        self._client.write(bytes(greeting))

        reply = await self._client.read()
        if len(reply) == 32 and int.from_bytes(reply[:4], "little") & _SSL:
            self._client.start_tls(tls)
            reply = await self._client.read()
        if len(reply) <= 32:
            raise EOFError
        self.capabilities = int.from_bytes(reply[:4], "little") & offered
        self._preferences = reply[4:28] + _four(reply[28] & extended)
        proof, rest = self._take_proof(reply[32:], bool(self.capabilities & _LONG_AUTH))
        database, _, rest = rest.partition(b"\0") if self.capabilities & _WITH_DB else (b"", b"", rest)
        return Request(database.decode(errors="replace"), proof, self._take_plugin(rest))

    def read_change(self, command: bytes) -> Request:
        proof, rest = self._take_proof(command[1:], False)
        database, _, rest = rest.partition(b"\0")
        character_set = rest[:2] or self._preferences[4:5] + b"\0"
        return Request(database.decode(errors="replace"), proof, self._take_plugin(rest[2:]), character_set)

    async def accept(self, request: Request, database: str) -> bytes:
        """Gives the server's last word, which the client has been told."""
        account = f"{USER}\0\0{database}\0".encode() + request.character_set + self._plugin + b"\0"
        if request.character_set:
            self._server.number = 0
            self._server.write(CHANGE_USER + account)
        else:
            flags = self.capabilities & ~(_SSL | _ATTRIBUTES) | _WITH_DB | _SECURE | _PLUGIN_AUTH
            self._server.write(_four(flags) + self._preferences + account)
        while (last := await self._server.read())[:1] == EOF:
            self._server.write(b"")

        plugin, proof = request.plugin, request.proof
        if plugin not in (b"", self._plugin):
            # These two need no key of the server's.
            plugin = _SHA2 if plugin == _SHA2 else _NATIVE
            self._client.write(EOF + plugin + b"\0" + self._challenge)
            proof = await self._client.read()
        fast_success = [b"\x01\x03"] if plugin == _SHA2 and len(proof) > 1 else []
        self._client.write(*fast_success, last)
        return last

    def _take_proof(self, from_user: bytes, may_be_long: bool) -> tuple[bytes, bytes]:
        rest = from_user.partition(b"\0")[2] or b"\0"
        length, at = take_number(rest, 0) if may_be_long else (rest[0], 1)
        return rest[at : at + length], rest[at + length :]

    def _take_plugin(self, rest: bytes) -> bytes:
        return rest.partition(b"\0")[0] if self.capabilities & _PLUGIN_AUTH else b""


def _four(number: int) -> bytes:
    return number.to_bytes(4, "little")
