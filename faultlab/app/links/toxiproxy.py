"""A link whose faults are applied by a Toxiproxy server.

The server lives on the host's loopback and the app may not, so a plain relay stands on each side of it.
"""

import asyncio
import socket
from contextlib import AsyncExitStack, suppress
from functools import partial
from typing import Any, Self
from urllib.parse import urlsplit

from faultlab.app.links.link import Dial, Toxic
from faultlab.app.links.relay import Relay
from faultlab.app.network import LOOPBACK, dial_host, listen_on_host, port_of
from faultlab.errors import UsageError

API_SECONDS = 5.0
_TOXIC = "faultlab"


class ToxiproxyLink:
    def __init__(self, api: "_Api", name: str) -> None:
        self._api = api
        self._path = f"/proxies/{name}"
        self._cleanup = AsyncExitStack()
        self._toxic: Toxic | None = None

    @classmethod
    async def open(cls, url: str, name: str, listener: socket.socket, dial: Dial) -> Self:
        link = cls(await asyncio.to_thread(_Api, url), name)
        async with AsyncExitStack() as cleanup:
            upstream = listen_on_host()
            cleanup.push_async_callback((await Relay.open(upstream, dial)).close)
            cleanup.push_async_callback(link._remove)
            proxy = {"name": name, "listen": f"{LOOPBACK}:0", "upstream": f"{LOOPBACK}:{port_of(upstream)}"}
            port = int((await link._api.call("post", "/proxies", proxy))["listen"].rpartition(":")[2])
            try:
                (await dial_host(port)).close()
            except OSError:
                raise UsageError(
                    f"Toxiproxy at {url} does not share this machine's loopback. "
                    "In a container, run it with --network host."
                ) from None
            cleanup.push_async_callback((await Relay.open(listener, partial(dial_host, port))).close)
            link._cleanup = cleanup.pop_all()
        return link

    async def add(self, toxic: Toxic) -> None:
        await self.lift()
        # Noted first, so that a cancelled add is still lifted.
        self._toxic = toxic
        if toxic.kind == "down":
            await self._api.call("post", self._path, {"enabled": False})
        else:
            kind, attributes = _in_its_terms(toxic)
            body = {
                "name": _TOXIC,
                "type": kind,
                "stream": "downstream",
                "toxicity": 1,
                "attributes": attributes,
            }
            await self._api.call("post", f"{self._path}/toxics", body)

    async def lift(self) -> None:
        if self._toxic is None:
            return
        if self._toxic.kind == "down":
            await self._api.call("post", self._path, {"enabled": True})
        else:
            # Toxiproxy itself closes the connections that a timeout toxic held.
            await self._api.call("delete", f"{self._path}/toxics/{_TOXIC}")
        self._toxic = None

    async def close(self) -> None:
        await self._cleanup.aclose()

    async def _remove(self) -> None:
        with suppress(UsageError):
            await self._api.call("delete", self._path)


def _in_its_terms(toxic: Toxic) -> tuple[str, dict[str, int]]:
    return {
        "latency": ("latency", {"latency": toxic.amount}),
        "bandwidth": ("bandwidth", {"rate": toxic.amount}),
        "hang": ("timeout", {"timeout": 0}),
        "reset": ("reset_peer", {"timeout": 0}),
        "cut": ("limit_data", {"bytes": toxic.amount}),
        "slice": ("slicer", {"average_size": toxic.amount, "size_variation": 0, "delay": 0}),
    }[toxic.kind]


class _Api:
    """toxiproxy-python's lowest layer. The layers above it have no timeouts, and one global address."""

    def __init__(self, url: str) -> None:
        try:
            address = urlsplit(url if "//" in url else f"http://{url}")
            host, port = address.hostname, address.port or 8474
        except ValueError:
            host = None
        if host not in (LOOPBACK, "localhost") or address.scheme != "http":
            raise UsageError(
                f"{url} is not a Toxiproxy server on this machine, where it must run to reach the app. "
                f"Write its address like http://{LOOPBACK}:8474."
            )
        try:
            from toxiproxy.api import APIConsumer
            from toxiproxy.exceptions import InvalidToxic, NotFound, ProxyExists
        except ImportError:
            raise UsageError(
                "Toxiproxy needs faultlab's toxiproxy extra: install faultlab[toxiproxy], "
                "or run pip install toxiproxy-python."
            ) from None
        self._url = url
        self._consumer = type("Consumer", (APIConsumer,), {"host": host, "port": port})
        self._not_found: type[Exception] = NotFound
        self._refusals: tuple[type[Exception], ...] = (InvalidToxic, NotFound, ProxyExists)

    async def call(self, method: str, path: str, body: dict[str, Any] | None = None) -> Any:
        return await asyncio.to_thread(self._call, method, path, body)

    def _call(self, method: str, path: str, body: dict[str, Any] | None) -> Any:
        direct = {"no_proxy": f"{LOOPBACK},localhost"}
        try:
            reply = getattr(self._consumer, method)(path, json=body, timeout=API_SECONDS, proxies=direct)
        except self._refusals as error:
            if method == "delete" and isinstance(error, self._not_found):
                return None
            answer = str(error)
        except OSError:
            raise UsageError(
                f"Toxiproxy at {self._url} does not answer. Start toxiproxy-server, or do without it."
            ) from None
        else:
            answer = f"{reply.status_code} {reply.text}"
            if reply.ok and method == "delete":
                return None
            with suppress(ValueError, TypeError):
                if reply.ok and "name" in reply.json():
                    return reply.json()
        raise UsageError(f"Toxiproxy at {self._url} refused {method.upper()} {path}: {answer[:200]!r}.")
