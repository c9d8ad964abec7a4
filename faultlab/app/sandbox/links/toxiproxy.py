"""A link whose faults are applied by a Toxiproxy server.

The server lives on the host's loopback and the app may not, so a relay stands on each side of it.
The relays also make connections end as they do with the built-in proxy, where Toxiproxy differs:

- `reset_peer` resets only connections that were opened after it was added. Older ones get an ordinary close.
- `timeout` lets the server's close through, and removing it closes every connection, even an idle one in a pool.
  So it stays in place, and only its toxicity changes.
"""

import asyncio
import socket
from contextlib import AsyncExitStack, suppress
from functools import partial
from typing import Any, Self
from urllib.parse import urlsplit

from faultlab import waits
from faultlab.app.sandbox.links.link import Dial, Toxic
from faultlab.app.sandbox.links.relay import Relay
from faultlab.app.sandbox.network import LOOPBACK, dial_host, listen_on_host, port_of
from faultlab.errors import UsageError

_TOXIC, _HANG = "faultlab", "faultlab-hang"


class ToxiproxyLink:
    _client_side: Relay
    _server_side: Relay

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
            link._server_side = await Relay.open(upstream, dial)
            cleanup.push_async_callback(link._server_side.close)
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
            await link._create(_HANG, Toxic("hang"), toxicity=0)
            link._client_side = await Relay.open(listener, partial(dial_host, port))
            cleanup.push_async_callback(link._client_side.close)
            link._cleanup = cleanup.pop_all()
        return link

    def connection(self) -> asyncio.Protocol:
        return self._client_side.connection()

    async def add(self, toxic: Toxic) -> None:
        await self.lift()
        # Noted first, so that a cancelled add is still lifted.
        self._toxic = toxic
        if toxic.kind == "down":
            await self._api.call("post", self._path, {"enabled": False})
        elif toxic.kind == "hang":
            # First, so that no connection loses a reply and stays open.
            await self._server_side.add(toxic, elsewhere=True)
            await self._api.call("post", f"{self._path}/toxics/{_HANG}", {"toxicity": 1})
        else:
            await self._client_side.add(toxic, elsewhere=True)
            await self._create(_TOXIC, toxic, toxicity=1)

    async def lift(self) -> None:
        if self._toxic is None:
            return
        if self._toxic.kind == "down":
            await self._api.call("post", self._path, {"enabled": True})
        elif self._toxic.kind == "hang":
            await self._api.call("post", f"{self._path}/toxics/{_HANG}", {"toxicity": 0})
            await self._server_side.lift()
        else:
            await self._api.call("delete", f"{self._path}/toxics/{_TOXIC}")
            await self._client_side.lift()
        self._toxic = None

    async def _create(self, name: str, toxic: Toxic, toxicity: int) -> None:
        kind, attributes = _in_its_terms(toxic)
        body = {"name": name, "type": kind, "stream": "downstream", "toxicity": toxicity, "attributes": attributes}
        await self._api.call("post", f"{self._path}/toxics", body)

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
            reply = getattr(self._consumer, method)(path, json=body, timeout=waits.TOXIPROXY, proxies=direct)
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
