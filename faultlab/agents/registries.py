"""The sandbox's way to install packages: an HTTP proxy that leads to pip's and npm's registries, and nowhere else."""

import asyncio
import re
import socket
import subprocess
import sys
from contextlib import AsyncExitStack, suppress
from functools import cache
from urllib.parse import SplitResult, urlsplit

from faultlab.app.sandbox.network import LOOPBACK, copy_stream, port_of

_ASK_PIP = "from pip._internal.models.index import PyPI as it; print(it.netloc, it.file_storage_domain)"
_REFUSAL = b"HTTP/1.1 403 Only package registries can be reached\r\nContent-Length: 0\r\n\r\n"


async def serve(cleanup: AsyncExitStack, listener: socket.socket) -> dict[str, str]:
    """Gives the variables that lead pip and npm here."""
    configured, defaults = await asyncio.to_thread(_configured), await asyncio.to_thread(_pips_defaults)
    allowed = {_address(urlsplit(url)) for url in (*defaults, *configured.values())}
    tasks: set[asyncio.Task[None]] = set()

    def accept(requests: asyncio.StreamReader, client: asyncio.StreamWriter) -> None:
        tasks.add(task := asyncio.create_task(_carry(requests, client, allowed)))
        task.add_done_callback(tasks.discard)
        task.add_done_callback(lambda _: client.close())

    async def close() -> None:
        server.close()
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    server = await asyncio.start_server(accept, sock=listener)
    cleanup.push_async_callback(close)
    proxies = dict.fromkeys(("http_proxy", "https_proxy"), f"http://{LOOPBACK}:{port_of(listener)}")
    proxies |= dict.fromkeys(("no_proxy", "NO_PROXY"), f"{LOOPBACK},localhost,stripe.com,.stripe.com")
    return configured | proxies | {"PIP_DISABLE_PIP_VERSION_CHECK": "1"}


@cache
def _configured() -> dict[str, str]:
    """The user's mirrors, without their passwords."""
    pip = dict(re.findall(r"(?m)^(\S+)\.index-url='(.*)'$", _output(sys.executable, "-m", "pip", "config", "list")))
    urls = {
        "PIP_INDEX_URL": pip.get(":env:") or pip.get("install") or pip.get("global", ""),
        "npm_config_registry": _output("npm", "config", "get", "registry").strip(),
    }
    return {name: re.sub("//[^/]*@", "//", url) for name, url in urls.items() if re.match("https?://", url)}


@cache
def _pips_defaults() -> list[str]:
    """Its index and the host of that index's files. faultlab's own environment may have no pip."""
    answers = (_output(python, "-c", _ASK_PIP) for python in (sys.executable, f"{sys.base_prefix}/bin/python3"))
    return [f"https://{host}" for host in next(filter(None, answers), "").split()]


def _output(*command: str) -> str:
    try:
        return subprocess.run(command, capture_output=True, text=True, errors="replace", timeout=60).stdout
    except (OSError, subprocess.TimeoutExpired):
        return ""


def _address(url: SplitResult) -> tuple[str | None, int]:
    return url.hostname, url.port or (443 if url.scheme == "https" else 80)


async def _carry(
    requests: asyncio.StreamReader, client: asyncio.StreamWriter, allowed: set[tuple[str | None, int]]
) -> None:
    with suppress(OSError, ValueError, EOFError, asyncio.LimitOverrunError):
        first, _, headers = (await requests.readuntil(b"\r\n\r\n")).decode("latin-1").partition("\r\n")
        method, target, _ = first.split(" ")
        url = urlsplit(f"//{target}" if method == "CONNECT" else target)
        if _address(url) not in allowed:
            return client.write(_REFUSAL)
        replies, server = await asyncio.open_connection(*_address(url))
        try:
            if method == "CONNECT":
                client.write(b"HTTP/1.1 200 OK\r\n\r\n")
            else:
                # One request to a connection, since only the first is put into the form that a server takes.
                path = url._replace(scheme="", netloc="").geturl() or "/"
                headers = re.sub(r"(?im)^connection:.*\n", "", headers)
                server.write(f"{method} {path} HTTP/1.1\r\nConnection: close\r\n{headers}".encode("latin-1"))
            await asyncio.gather(copy_stream(requests, server), copy_stream(replies, client))
        finally:
            server.close()
    return None
