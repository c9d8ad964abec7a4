import asyncio
import json
import sys
import textwrap
from contextlib import AsyncExitStack

import pytest
from aiohttp import web

from faultlab.app import App
from faultlab.app.sandbox.sandbox import Sandbox
from faultlab.manifest import load
from tests.support.needs import missing
from tests.support.running import need_postgres

SERVER = """
import http.server, os
class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(404 if self.path == "/missing" else 200)
        self.end_headers()
        self.wfile.write(str(os.getpid()).encode())
class Server(http.server.ThreadingHTTPServer):
    server_bind = http.server.socketserver.TCPServer.server_bind
Server(("127.0.0.1", int(os.environ["PORT"])), Handler).serve_forever()
"""


@pytest.fixture
async def open_app(tmp_path):
    """Opens an App whose [app] table is the keyword arguments, and closes it after the test."""
    folder = tmp_path / "my app"
    folder.mkdir()
    (folder / "server.py").write_text(SERVER)

    async with AsyncExitStack() as cleanup:

        async def open_app(*, files=None, env=None, tables="", isolate=True, toxiproxy=None, **settings):
            for name, text in (files or {}).items():
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                (folder / name).write_text(textwrap.dedent(text))
            settings.setdefault("start", f"{sys.executable} server.py")
            lines = [f"{key} = {json.dumps(value)}" for key, value in settings.items()]
            (folder / "faultlab.toml").write_text("\n".join(["[app]", *lines, tables]))
            app = await App.open(load(folder, env or {}), isolate=isolate, toxiproxy=toxiproxy)
            cleanup.push_async_callback(app.close)
            if isolate and not app.sandbox.isolated:
                missing(f"a network namespace ({app.sandbox.why_not_isolated})")
            return app

        open_app.folder = folder
        yield open_app


@pytest.fixture(params=["namespace", "copy", "shims alone"])
def isolate(request, monkeypatch):
    """Each way of keeping an app in. The last is a system whose kernel offers no help."""

    async def nothing(app):
        return

    if request.param == "shims alone":
        monkeypatch.setattr(Sandbox, "restrict", nothing)
    return request.param == "namespace"


@pytest.fixture
async def serve_stripe():
    """Serves a handler where the engine would serve the twin."""
    async with AsyncExitStack() as cleanup:

        async def serve_stripe(app, handler):
            runner = web.ServerRunner(web.Server(handler, handler_cancellation=True), shutdown_timeout=0.1)
            await runner.setup()
            cleanup.push_async_callback(runner.cleanup)
            await web.SockSite(runner, app.sandbox.stripe_socket.dup()).start()

        yield serve_stripe


@pytest.fixture
async def stand_ins():
    """Serves the twin's socket and the outside one. Each answers with its own name and the request's Host."""
    async with AsyncExitStack() as cleanup:

        async def stand_ins(app):
            for name, listener in (("twin", app.sandbox.stripe_socket), ("outside", app.sandbox.outside_socket)):

                async def answer(request, name=name):
                    return web.Response(text=f"{name} {request.host}\n")

                runner = web.ServerRunner(web.Server(answer), shutdown_timeout=0.1)
                await runner.setup()
                cleanup.push_async_callback(runner.cleanup)
                await web.SockSite(runner, listener.dup()).start()
            return app

        yield stand_ins


@pytest.fixture
def postgres():
    need_postgres()


@pytest.fixture
def until():
    async def until(condition):
        async with asyncio.timeout(30):
            while not condition():
                await asyncio.sleep(0.01)

    return until
