"""The sandbox's name server, and the files that send every resolver to it."""

import asyncio
import re
import socket
import struct
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, cast

from faultlab.app.sandbox.network import LOOPBACK

PORT = 53
# With no search list, a name is asked for once, and as it was written.
RESOLV_CONF = f"nameserver {LOOPBACK}\noptions ndots:0\n"
_A, _MX, _SRV = 1, 15, 33
_NO_SUCH_NAME = 3
_MONGODB = "_mongodb._tcp."


def resolver_files() -> dict[str, str]:
    """What each of the system's files should hold. Of the user's hosts, only those on loopback are kept."""
    own = re.findall(r"(?m)^\s*(?:127\.0\.0\.1|::1)\s[^#\n]*", _read("/etc/hosts"))
    hosts = [f"{LOOPBACK} localhost", *(re.sub(r"\S+\.stripe\.com\b", "", line) for line in own)]
    # Other sources, such as systemd-resolved and mDNS, would wait or would end the search.
    switch = re.sub(r"(?m)^\s*hosts:.*", "", _read("/etc/nsswitch.conf"))
    return {
        "/etc/resolv.conf": RESOLV_CONF,
        "/etc/hosts": "\n".join([*hosts, f"{LOOPBACK} {socket.gethostname()}\n"]),
        "/etc/nsswitch.conf": f"{switch}\nhosts: files dns\n",
    }


class NameServer(asyncio.DatagramProtocol):
    """Every name exists, and has one IPv4 address."""

    def __init__(self, address_of: Callable[[str], "asyncio.Future[str]"]) -> None:
        self._address_of = address_of

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.DatagramTransport, transport)

    def datagram_received(self, data: bytes, addr: Any) -> None:
        try:
            name, kind, question = _question(data)
        except (IndexError, UnicodeError, struct.error):
            return

        def answer(record: bytes = b"", status: int = 0) -> None:
            header = data[:2] + struct.pack("!5H", 0x8580 | status, 1, bool(record), 0, 0)
            # The record points back at the question for its name.
            head = struct.pack("!3HIH", 0xC00C, kind, 1, 60, len(record)) if record else b""
            self._transport.sendto(header + question + head + record, addr)

        def give(address: asyncio.Future[str]) -> None:
            if not address.cancelled():
                answer(socket.inet_aton(address.result()))

        if name.endswith(".arpa"):
            answer(status=_NO_SUCH_NAME)
        elif kind == _A:
            self._address_of(name).add_done_callback(give)
        elif kind == _MX:
            # A sign-up form may check that the customer's domain takes mail.
            answer(struct.pack("!H", 10) + _encoded(name))
        elif kind == _SRV and name.startswith(_MONGODB):
            # For mongodb+srv://, whose drivers want a host below the name that they were given.
            answer(struct.pack("!3H", 0, 0, 27017) + _encoded(f"db.{name.removeprefix(_MONGODB)}"))
        else:
            answer()


def _question(query: bytes) -> tuple[str, int, bytes]:
    """The name, the kind of record, and the question as it was sent."""
    labels, at = [], 12
    while length := query[at]:
        labels.append(query[at + 1 : at + 1 + length].decode("ascii"))
        at += 1 + length
    return ".".join(labels).lower(), struct.unpack_from("!H", query, at + 1)[0], query[12 : at + 5]


def _encoded(name: str) -> bytes:
    return b"".join(bytes([len(label)]) + label.encode() for label in [*filter(None, name.split(".")), ""])


def _read(path: str) -> str:
    with suppress(OSError):
        return Path(path).read_text(errors="replace")
    return ""
