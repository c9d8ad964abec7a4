"""A stand-in for Toxiproxy 2.12: its HTTP API, and what its toxics do to replies. It shares no code with the relay."""

import asyncio
import socket
import struct
from collections import Counter
from contextlib import asynccontextmanager, suppress

from aiohttp import web

from faultlab.app.sandbox.network import listen_on_host, port_of

ATTRIBUTES = {
    "latency": {"latency", "jitter"},
    "bandwidth": {"rate"},
    "timeout": {"timeout"},
    "reset_peer": {"timeout"},
    "limit_data": {"bytes"},
    "slicer": {"average_size", "size_variation", "delay"},
}


class Proxy:
    def __init__(self, upstream):
        self.upstream, self.port, self.toxics, self.writers = upstream, 0, {}, set()

    async def enable(self):
        self.server = await asyncio.start_server(self.carry, "127.0.0.1", self.port)
        self.port = port_of(self.server.sockets[0])

    def disable(self):
        self.server.close()
        self.close_connections()

    def close_connections(self):
        for writer in self.writers:
            writer.close()

    def remove(self, name):
        # Whatever its toxicity, and idle connections too.
        if self.toxics.pop(name)["type"] == "timeout":
            self.close_connections()

    async def carry(self, requests, client):
        replies, server = await asyncio.open_connection(*self.upstream.split(":"))
        self.writers |= {client, server}
        # Only here, as a connection opens, is its close made a reset.
        if any(toxic["type"] == "reset_peer" for toxic in self.toxics.values()):
            client.get_extra_info("socket").setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        await asyncio.gather(self.pump(requests, server, {}), self.pump(replies, client, self.toxics))
        self.writers -= {client, server}

    async def pump(self, source, sink, toxics):
        """The source's end closes the sink wholly, under any toxic."""
        sent = Counter()
        with suppress(OSError):
            while not sink.is_closing() and (data := await source.read(1 << 15)):
                ends = False
                for toxic in [it for it in toxics.values() if it["toxicity"]]:
                    match toxic["type"], toxic["attributes"]:
                        case "latency", {"latency": milliseconds}:
                            await asyncio.sleep(milliseconds / 1000)
                        case "bandwidth", {"rate": rate}:
                            await asyncio.sleep(len(data) / rate / 1000)
                        case "timeout" | "reset_peer" as kind, _:
                            data, ends = b"", ends or kind == "reset_peer"
                        case "limit_data", {"bytes": limit}:
                            data = data[: limit - sent[toxic["number"]]]
                            sent[toxic["number"]] += len(data)
                            ends = sent[toxic["number"]] >= limit
                sink.write(data)
                await sink.drain()
                if ends:
                    break
        sink.close()


def error(status, text):
    return web.json_response({"error": text, "status": status}, status=status)


class StandIn:
    def __init__(self):
        self.proxies = {}
        self.added = []
        self.broken = False

    async def handle(self, request):
        if self.broken:
            return error(500, "internal error")
        body = await request.json() if request.method == "POST" else None
        match request.method, request.path.split("/")[1:]:
            case "POST", ["proxies"]:
                return await self.create(body)
            case _, ["proxies", name, *_] if name not in self.proxies:
                return error(404, "proxy not found")
            case "POST", ["proxies", name]:
                await self.proxies[name].enable() if body["enabled"] else self.proxies[name].disable()
                return web.json_response({"name": name, **body})
            case "DELETE", ["proxies", name]:
                self.proxies.pop(name).disable()
                return web.Response(status=204)
            case "POST", ["proxies", name, "toxics"]:
                return self.add_toxic(self.proxies[name], body)
            case "POST", ["proxies", name, "toxics", toxic] if toxic in self.proxies[name].toxics:
                self.proxies[name].toxics[toxic] |= body
                return web.json_response(self.proxies[name].toxics[toxic])
            case "DELETE", ["proxies", name, "toxics", toxic] if toxic in self.proxies[name].toxics:
                self.proxies[name].remove(toxic)
                return web.Response(status=204)
        return error(404, "not found")

    async def create(self, body):
        if body["name"] in self.proxies:
            return error(409, "proxy already exists")
        proxy = self.proxies[body["name"]] = Proxy(body["upstream"])
        await proxy.enable()
        return web.json_response({**body, "listen": f"127.0.0.1:{proxy.port}"}, status=201)

    def add_toxic(self, proxy, body):
        if body["name"] in proxy.toxics:
            return error(409, "toxic already exists")
        if body["stream"] != "downstream" or body["attributes"].keys() - ATTRIBUTES[body["type"]]:
            return error(400, "bad request body")
        if body["toxicity"]:
            self.added.append(body["type"])
        proxy.toxics[body["name"]] = body | {"number": len(self.added)}
        return web.json_response(body)


@asynccontextmanager
async def stand_in():
    api, listener = StandIn(), listen_on_host()
    api.url = f"http://127.0.0.1:{port_of(listener)}"
    runner = web.ServerRunner(web.Server(api.handle))
    await runner.setup()
    await web.SockSite(runner, listener).start()
    try:
        yield api
    finally:
        await runner.cleanup()
