"""What faultlab's MCP servers share."""

import asyncio
import functools
import inspect
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager
from typing import Any

import anyio
from mcp.server import MCPServer
from mcp.server.mcpserver import Context
from mcp.server.mcpserver.exceptions import ToolError
from mcp.server.mcpserver.tools import Tool
from mcp.types import ToolAnnotations

from faultlab.errors import UsageError
from faultlab.report.words import printable

Function = Callable[..., Awaitable[str]]
Caller = Context[None, Any]

_TELL_SECONDS = 2


def tool(function: Function, *, read_only: bool = False) -> Tool:
    """A tool that answers in plain text, and turns a UsageError into an error that the model can read."""

    @functools.wraps(function)
    async def explained(**arguments: Any) -> str:
        try:
            return printable(await function(**arguments))
        except UsageError as error:
            raise ToolError(printable(str(error))) from None

    made = Tool.from_function(
        explained,
        description=inspect.getdoc(function),
        annotations=ToolAnnotations(read_only_hint=read_only, open_world_hint=False),
        structured_output=False,
    )
    # The SDK ignores a misspelt argument, and the model would believe that it had taken effect.
    arguments = made.fn_metadata.arg_model
    arguments.model_config["extra"] = "forbid"
    arguments.model_rebuild(force=True)
    return made


async def with_progress(caller: Caller, work: Awaitable[str]) -> str:
    """Says now and then that the call goes on. Claude Code drops one that is silent for 300 seconds."""

    async def tell() -> None:
        began = time.monotonic()
        while True:
            await asyncio.sleep(_TELL_SECONDS)
            await caller.report_progress(time.monotonic() - began, None, "Still running")

    telling = asyncio.create_task(tell())
    try:
        return await work
    finally:
        telling.cancel()


def server(
    name: str, instructions: str | None, tools: Sequence[Tool], close: Callable[[], Awaitable[None]]
) -> MCPServer[None]:
    @asynccontextmanager
    async def lifespan(_: MCPServer[None]) -> AsyncIterator[None]:
        try:
            yield
        finally:
            with anyio.CancelScope(shield=True):
                await close()

    return MCPServer(name, instructions=instructions, tools=list(tools), lifespan=lifespan, log_level=None)


def shorten(text: str, most: int) -> str:
    """Keeps both ends."""
    if len(text) <= most:
        return text
    return f"{text[: most // 2]}\n[{len(text) - most:,} characters left out]\n{text[-most // 2 :]}"
