"""Sees each connection that the app's loopback refuses, whatever language made it."""

import asyncio
import ctypes
import socket
import struct
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

_SO_ATTACH_FILTER = 26
# The kernel answers a connection to a closed port with a reset whose sequence number is 0.
_ONLY_REFUSALS = (
    (0xB1, 0, 0, 0),  # find the TCP header
    (0x50, 0, 0, 13),  # load its flags
    (0x15, 0, 3, 0x14),  # drop the packet, unless they are RST and ACK
    (0x40, 0, 0, 4),  # load its sequence number
    (0x15, 0, 1, 0),  # drop the packet, unless that is 0
    (0x06, 0, 0, 64),
    (0x06, 0, 0, 0),
)


@contextmanager
def watching(raw: socket.socket, on_refusal: Callable[[str, int], None]) -> Iterator[None]:
    """`raw` is a raw TCP socket in the app's namespace. `on_refusal` gets the address and port that were dialled."""

    def read() -> None:
        with suppress(OSError):
            while packet := raw.recv(64):
                on_refusal(socket.inet_ntoa(packet[12:16]), struct.unpack_from("!H", packet, packet[0] % 16 * 4)[0])

    program = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *it) for it in _ONLY_REFUSALS))
    loop = asyncio.get_running_loop()
    with raw:
        raw.setsockopt(
            socket.SOL_SOCKET, _SO_ATTACH_FILTER, struct.pack("HP", len(_ONLY_REFUSALS), ctypes.addressof(program))
        )
        loop.add_reader(raw, read)
        try:
            yield
        finally:
            loop.remove_reader(raw)
