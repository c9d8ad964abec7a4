"""Stands between the agent and its model. It alone has the keys, and it counts turns and tokens for every agent."""

import asyncio
import secrets
import socket
from collections.abc import Sequence
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass, field

import aiohttp
from aiohttp import web

from faultlab.agents.hosting import host
from faultlab.agents.providers import OPENAI, Provider, read_reply, without_keys
from faultlab.agents.records import Tokens
from faultlab.report.words import clip

_NOT_PASSED_ON = {"host", "authorization", "x-api-key", "content-length", "content-encoding", "transfer-encoding"}
_NOT_PASSED_ON |= {"connection", "accept-encoding", "set-cookie"}
_SILENCE_SECONDS = 900


@dataclass
class ModelUsage:
    """One round's use of the model."""

    most_turns: int
    asked: bool = False
    turns: int = 0
    underway: int = 0
    tokens: Tokens = field(default_factory=Tokens)
    error: str = ""
    """The provider's, if the last request failed. Agents exit as if all were well after one."""
    spent: asyncio.Event = field(default_factory=asyncio.Event)
    """The agent has asked for a turn past its limit."""


class Gateway:
    _url: str
    _session: aiohttp.ClientSession

    def __init__(self, providers: Sequence[Provider]) -> None:
        self.usage = ModelUsage(0)
        self._providers = {it.name: it for it in providers}
        self._pass = f"sandbox-{secrets.token_hex(16)}"

    async def open(self, cleanup: AsyncExitStack, listener: socket.socket) -> None:
        timeout = aiohttp.ClientTimeout(total=None, sock_connect=30, sock_read=_SILENCE_SECONDS)
        self._session = await cleanup.enter_async_context(aiohttp.ClientSession(timeout=timeout, trust_env=True))
        self._url = await host(cleanup, listener, self._answer)

    @property
    def variables(self) -> dict[str, str]:
        """What the providers' SDKs read, with a key that works only here."""
        env = {}
        for name, provider in self._providers.items():
            env[provider.url_variable] = f"{self._url}/{name}" + ("/v1" if provider is OPENAI else "")
            env[provider.key_variable] = self._pass
        return env

    async def _answer(self, request: web.BaseRequest) -> web.StreamResponse:
        name, _, path = request.path[1:].partition("/")
        provider, usage = self._providers.get(name), self.usage
        path = path.removeprefix("v1/") if provider is OPENAI else path
        if provider is None or path not in (*provider.turn_paths, *provider.other_paths):
            return _refusal(404, "Only a model can be called here.")
        if self._pass not in request.headers.get("authorization", "") + request.headers.get("x-api-key", ""):
            return _refusal(401, f"Send the key in {provider.key_variable}.")
        if path not in provider.turn_paths or request.method != "POST":
            return await self._forward(request, provider, path, ModelUsage(0))
        if usage.turns + usage.underway >= usage.most_turns:
            usage.spent.set()
            return _refusal(403, "The limit on turns is reached.")
        usage.asked = True
        usage.underway += 1
        try:
            return await self._forward(request, provider, path, usage)
        finally:
            usage.underway -= 1

    async def _forward(
        self, request: web.BaseRequest, provider: Provider, path: str, usage: ModelUsage
    ) -> web.StreamResponse:
        headers = _passed_on(request) | provider.authorization()
        body, url = await request.read(), f"{provider.url}/{path}"
        try:
            async with self._session.request(
                request.method, url, params=request.query, data=body or None, headers=headers, allow_redirects=False
            ) as reply:
                if reply.status < 300:
                    return await _stream(request, reply, usage)
                # Some providers quote the key that they refuse.
                text = without_keys(await reply.text(errors="replace"))
                usage.error = f"{provider.name} answered {reply.status}: {clip(text, 500)}"
                return web.Response(status=reply.status, body=text.encode(), headers=_passed_on(reply))
        except (aiohttp.ClientError, TimeoutError) as error:
            usage.error = f"{provider.name} gave no whole answer: {without_keys(str(error)) or 'it timed out'}"
            return _refusal(502, usage.error)


async def _stream(request: web.BaseRequest, reply: aiohttp.ClientResponse, usage: ModelUsage) -> web.StreamResponse:
    response, body = web.StreamResponse(status=reply.status, headers=_passed_on(reply)), bytearray()
    usage.error = ""
    try:
        # An agent that hangs up is no error of the provider's.
        with suppress(ConnectionResetError):
            await response.prepare(request)
            async for chunk in reply.content.iter_any():
                body += chunk
                await response.write(chunk)
    except (aiohttp.ClientError, TimeoutError):
        if request.transport is not None:
            request.transport.abort()
        usage.error = "the model's reply was cut off"
    finally:
        tokens, error = read_reply(bytes(body))
        usage.error = clip(without_keys(error), 500) or usage.error
        usage.turns += not usage.error
        usage.tokens = Tokens(input=usage.tokens.input + tokens.input, output=usage.tokens.output + tokens.output)
    return response


def _passed_on(message: web.BaseRequest | aiohttp.ClientResponse) -> dict[str, str]:
    return {name: value for name, value in message.headers.items() if name.lower() not in _NOT_PASSED_ON}


def _refusal(status: int, message: str) -> web.Response:
    return web.json_response({"error": {"type": "sandbox_error", "message": message}}, status=status)
