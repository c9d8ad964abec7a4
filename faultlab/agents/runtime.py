"""Where an agent works: a loopback of its own, with a twin, a database, the tools, a model and the registries on it."""

import asyncio
import json
import os
import socket
import sys
import time
from collections.abc import Mapping
from contextlib import AsyncExitStack, suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from faultlab.agents import registries, workspace
from faultlab.agents.adapters import Agent, Target
from faultlab.agents.controls import Controls
from faultlab.agents.gateway import Gateway, ModelUsage
from faultlab.agents.hosting import host
from faultlab.agents.records import FaultsSeen, Round
from faultlab.agents.settings import Settings
from faultlab.agents.stripe_faults import FaultSchedule
from faultlab.app import AppError, Log
from faultlab.app.processes.process import Process, finish
from faultlab.app.sandbox.confinement import Confinement
from faultlab.app.sandbox.links.relay import Relay
from faultlab.app.sandbox.network import LOOPBACK, port_of
from faultlab.engine.trial.app_copy import AppCopy
from faultlab.manifest import FILE_NAME, Manifest, fill_command

MAX_TRANSCRIPT = 4_000_000
_BUILD_SECONDS = 900
_TOOLS_SECONDS = 120
_LAST_REPLY_SECONDS = 5
_CANNOT_START = (126, 127)


class Unscored(Exception):
    """The provider or the harness failed, so the run says nothing about the agent."""

    def __init__(self, reason: str, worked: Round | None = None) -> None:
        super().__init__(reason)
        self.worked = worked


def variables_for_tests(copy: AppCopy, control_url: str) -> dict[str, str]:
    values = copy.app.values
    return {"APP_URL": values["app_url"], "STRIPE_API_BASE": values["stripe_url"], "CONTROL_URL": control_url}


class AgentRuntime:
    _copy: AppCopy
    _env: dict[str, str]
    _tools_url: str

    def __init__(
        self, root: Path, agent: Agent, settings: Settings, plain: Confinement, with_agent: Confinement, seed: int
    ) -> None:
        """`with_agent` also shows the agent's own program."""
        self._root, self._agent, self._settings = root, agent, settings
        self._plain, self._with_agent = plain, with_agent
        self._home = root / "home"
        self._gateway = Gateway(agent.providers)
        self._schedule = FaultSchedule(seed) if settings.faults else None
        self._tools: Process | None = None

    async def open(self, cleanup: AsyncExitStack, manifests: Mapping[str, Manifest]) -> None:
        """Sets the starter up, so that the twin and the database hold the existing data."""
        manifest = manifests[FILE_NAME]
        self._folder = manifest.folder
        self._home.mkdir()
        self._copy = copy = await AppCopy.open(cleanup, manifest)
        # A starter may lack the very migration that `setup` runs.
        with suppress(AppError):
            await copy.prepare()
        self._supervisor, self._network = copy.app.sandbox.supervisor, copy.app.sandbox.network
        env = copy.app.shell.environment()
        copy.running = True
        control_url = await host(cleanup, await self._listen(), Controls(copy, manifests, self._schedule).answer)
        self._for_installs = env | await registries.serve(cleanup, await self._listen())
        self._env = self._for_installs | variables_for_tests(copy, control_url) | {"HOME": str(self._home)}
        await self._gateway.open(cleanup, await self._listen())
        listener, self._tools_port = await self._listen(), self._network.choose_port()
        cleanup.push_async_callback((await Relay.open(listener, self._dial_tools)).close)
        self._tools_url = f"http://{LOOPBACK}:{port_of(listener)}/mcp"

    async def _listen(self) -> socket.socket:
        return await self._network.listen(self._network.choose_port())

    def _prefix(self, confinement: Confinement) -> list[str]:
        sandbox = self._copy.app.sandbox
        return confinement.prefix(self._folder, [self._home, *sandbox.own_folders], readable=sandbox.read_only_folders)

    async def _dial_tools(self) -> socket.socket:
        """They start on first use, since a custom command may have none for them."""
        if self._tools is None:
            order = {"workspace": str(self._folder), "twin_url": self._copy.app.values["stripe_url"], "env": self._env}
            ports = {"port": self._tools_port, "app_port": int(self._copy.app.values["port"])}
            sandbox = {"prefix": self._prefix(self._plain), "confinement": self._plain.model_dump(mode="json")}
            text = json.dumps({**order, **ports, **sandbox})
            keys = {it.key_variable for it in self._agent.providers}
            env = {name: value for name, value in os.environ.items() if name not in keys}
            # They are killed, and so cannot remove the browser's files themselves.
            env["TMPDIR"] = str(self._root)
            argv = [sys.executable, "-P", "-m", "faultlab.agents.tools_main", text]
            self._tools = Process(self._supervisor, argv, env, self._root)
        tools, deadline = self._tools, time.monotonic() + _TOOLS_SECONDS
        while tools.status is None and time.monotonic() < deadline:
            with suppress(OSError):
                return await self._network.dial(self._tools_port)
            await asyncio.sleep(0.05)
        raise AppError("The tools did not start.", tools.output.tail())

    async def work(self, number: int, prompt: str) -> Round:
        """One session of the agent. Nothing that it started is left running. Raises Unscored."""
        usage = self._gateway.usage = ModelUsage(self._settings.turns)
        log, worked = Log(MAX_TRANSCRIPT), Round(number=number)
        waits: list[asyncio.Future[Any]] = []
        try:
            if not self._agent.custom:
                (await self._dial_tools()).close()
            began, process = time.monotonic(), self._launch(prompt, log)
            waits = [asyncio.ensure_future(it) for it in (process.wait(), usage.spent.wait())]
            await asyncio.wait(waits, timeout=self._settings.timeout, return_when=asyncio.FIRST_COMPLETED)
            status, worked.seconds = process.status, round(time.monotonic() - began, 1)
            tools_failure = self._tools and self._tools.status is not None and self._tools.output.tail()
        finally:
            for wait in waits:
                wait.cancel()
            await self._stop_everything()
        await process.wait()
        # An agent may end at a reply's last event, before the gateway has seen the stream close.
        deadline = time.monotonic() + _LAST_REPLY_SECONDS
        while usage.underway and time.monotonic() < deadline:
            await asyncio.sleep(0.02)
        worked.transcript = log.since(0)
        if usage.spent.is_set():
            worked.ended = "turns"
        elif status != 0:
            worked.ended = "time" if status is None else "error"
        if usage.asked:
            worked.turns, worked.tokens = usage.turns, usage.tokens
        if usage.error:
            raise Unscored(f"A provider error: {usage.error}", worked)
        if isinstance(tools_failure, str):
            raise Unscored(f"The tools' server ended: {tools_failure[-500:]}", worked)
        if not usage.asked and (not self._agent.custom or self._could_not_start(status)):
            raise Unscored(f"The agent did not start: {worked.transcript[-500:].strip()}", worked)
        return worked

    def _could_not_start(self, status: int | None) -> bool:
        """An interpreter that lacks its script ends as if the script had failed."""
        script = self._agent.unfound
        return status in _CANNOT_START or bool(status and script and not os.path.exists(self._folder / script))

    def _launch(self, prompt: str, log: Log) -> Process:
        gateway, own_home = self._gateway.variables, self._root / "agent"
        launch = self._agent.launch(Target(self._settings.model or "", gateway, self._tools_url, own_home))
        workspace.remove(own_home)
        own_home.mkdir()
        for name, text in launch.files.items():
            (own_home / name).write_text(text, "utf-8")
        if self._agent.custom:
            prefix, env = self._prefix(self._with_agent), self._env | {"FAULTLAB_MODEL": self._settings.model or ""}
            env |= {"FAULTLAB_TOOLS_URL": self._tools_url} if find_spec("mcp") and find_spec("playwright") else {}
        else:
            prefix, env = self._with_agent.prefix(self._folder, [own_home]), self._plain.env | {"HOME": str(own_home)}
        (file := self._root / "prompt").write_text(prompt, "utf-8", "replace")
        argv = ["/bin/sh", "-c", 'exec "$@" <"$0"', str(file), *prefix, self._agent.program, *launch.arguments]
        return Process(self._supervisor, argv, env | gateway | launch.env, self._folder, stdout=[log], stderr=[log])

    async def _stop_everything(self) -> None:
        await self._copy.app.kill()
        await self._supervisor.order("kill", processes=None)
        self._tools = None

    async def build(self, folder: Path) -> str:
        """Runs the manifest's `build` on a copy, with the registries in reach. Says why it failed, if it did."""
        if (template := self._copy.manifest.app.build) is None:
            return ""
        argv = [*self._plain.prefix(folder), "/bin/sh", "-c", fill_command(template, self._copy.app.values)]
        process = Process(self._supervisor, argv, self._for_installs | {"PWD": str(folder)}, folder)
        try:
            status = await finish(process, _BUILD_SECONDS)
        finally:
            await self._stop_everything()
        how = f"did not end in {_BUILD_SECONDS} s" if status is None else process.how_it_ended()
        return "" if status == 0 else f"`build` {how}.\n{process.output.tail()}"

    async def faults_seen(self, *, finished: bool) -> FaultsSeen | None:
        return self._schedule.seen(self._copy.twin, finished=finished) if self._schedule else None
