"""Where the sandbox has no name server, leads host names and the usual ports to the stand-ins.

A name resolves to an address that stands for it, since some clients look it up first and connect later.
"""

from __future__ import annotations

import functools
import os
import re

from . import ROUTES, guard

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_LOOPBACK = "127.0.0.1"
_STRIPE = re.compile(r"(api|files|uploads|connect|meter-events)\.stripe\.com\.?", re.IGNORECASE)
_addresses: dict[str, str] = {}
_names: dict[str, str] = {}


def port_for(host: str, port: object) -> int | None:
    """The port on loopback that answers for this one."""
    key = {"http": "80", "https": "443"}.get(str(port), str(port))
    if host[:1] in ("/", "@") or (key in ("80", "443") and guard.is_local(host)):
        return None
    found = ROUTES.get("stripe" if key == "443" and _STRIPE.fullmatch(host) else key)
    return int(found) if found else None


def _address_for(host: Any, port: Any) -> Any:
    name = os.fsdecode(host) if isinstance(host, (str, bytes)) else ""
    if guard.is_local(name) or guard.is_numeric(name) or (port and not port_for(name, port)):
        return host
    address = _addresses.setdefault(name, "127.1.{}.{}".format(*divmod(len(_addresses) + 1, 256)))
    _names[address] = name
    return address


def _led(address: Any, family: int = 0) -> Any:
    if not (isinstance(address, tuple) and isinstance(address[0], str)):
        return address
    name = _names.get(address[0], address[0])
    if port := port_for(name, address[1]):
        return (f"::ffff:{_LOOPBACK}" if family == guard.IPV6 else _LOOPBACK, port)
    if name != address[0]:
        guard.check_address(None, (name, address[1]))
    return address


def patch(module: Any) -> None:
    if module.__name__ == "uvloop":
        _patch_loop(module.Loop)
        return

    def leading(connect: Any) -> Any:
        return functools.wraps(connect)(lambda self, address: connect(self, _led(address, self.family)))

    look_up = module.getaddrinfo
    module.getaddrinfo = lambda host, port, *more, **options: look_up(_address_for(host, port), port, *more, **options)
    module.socket.connect, module.socket.connect_ex = map(leading, (module.socket.connect, module.socket.connect_ex))


def _patch_loop(loop: Any) -> None:
    look_up, connect, connect_socket = loop.getaddrinfo, loop.create_connection, loop.sock_connect

    async def getaddrinfo(self: Any, host: Any, port: Any, **options: Any) -> Any:
        return await look_up(self, _address_for(host, port), port, **options)

    async def create_connection(self: Any, factory: Any, host: Any = None, port: Any = None, **options: Any) -> Any:
        if host and options.get("ssl") and options.get("server_hostname") is None:
            options["server_hostname"] = host
        return await connect(self, factory, *_led((host, port)), **options)

    async def sock_connect(self: Any, sock: Any, address: Any) -> Any:
        return await connect_socket(self, sock, _led(address, sock.family))

    loop.getaddrinfo, loop.create_connection, loop.sock_connect = getaddrinfo, create_connection, sock_connect
