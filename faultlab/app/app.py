"""One copy of the app under test."""

import asyncio
import os
import re
import shutil
import socket
import sys
from collections.abc import Awaitable, Iterator, Mapping, Sequence
from contextlib import AsyncExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import Any, Self

import aiohttp
import psutil

from faultlab.app import confinement, diagnosis
from faultlab.app.connector import Connector
from faultlab.app.containers.container import Container
from faultlab.app.containers.image import Image
from faultlab.app.databases import Database
from faultlab.app.databases.postgres import Postgres
from faultlab.app.databases.postgres_server import shared_server
from faultlab.app.databases.sqlite import Sqlite, file_of
from faultlab.app.environment import environment, keys_for
from faultlab.app.errors import AppError
from faultlab.app.keeper import Keeper
from faultlab.app.links.link import Dial, Link
from faultlab.app.links.relay import Relay
from faultlab.app.links.toxiproxy import ToxiproxyLink
from faultlab.app.log import Log
from faultlab.app.mail import Mail
from faultlab.app.network import LOOPBACK, Network, dial_host, listen_on_host, port_of
from faultlab.app.process import MAX_OUTPUT, Output, Process, finish
from faultlab.app.sandbox import commands, descendants
from faultlab.app.sandbox.attempts import SERVERS, Attempts
from faultlab.app.sandbox.files import Copy, Files, Layer
from faultlab.app.services import Services
from faultlab.app.shims.python.faultlab_shim.places import locate
from faultlab.app.snapshot import Snapshot, copy_folder, mentions
from faultlab.manifest import Manifest, fill, fill_command

PREPARE_SECONDS = 1800


class App:
    stripe_socket: socket.socket
    """The engine serves the twin here. The app's {stripe_url} leads to it, through the `stripe` link."""

    def __init__(
        self, manifest: Manifest, keeper: Keeper, why_not_isolated: str | None, container: Container | None = None
    ) -> None:
        settings = manifest.app
        self.manifest = manifest
        self.isolated = keeper.isolated
        self.why_not_isolated = why_not_isolated
        self.data_dir = keeper.folder / "data"
        self.database: Database | None = None
        self.links: dict[str, Link] = {}
        self.log = Log()
        self.mail = Mail()
        self.may_fork = False
        """Whether a Python command that has run before may start from a fork server."""
        self.confinement = confinement.current()
        self.container = container
        self._folder = container.image.folder if container else manifest.folder
        self._keeper = keeper
        self._files: Files | None = None
        self._why_no_layer = why_not_isolated
        self._network = Network(keeper, reserved=[*settings.host_ports, settings.port or 0])
        self._port = settings.port or self._network.choose_port()
        self._services = Services(manifest, self._network, self._port, self._spawn)
        self._attempts = Attempts(manifest, keeper.folder, self._inherited)
        self._is_restricted = False
        self._cleanup = AsyncExitStack()
        if container:
            self._cleanup.push_async_callback(container.close)
        self._closing: asyncio.Task[None] | None = None
        self._snapshot_is_portable = True
        self._setup_left_a_server = False
        self._setup_wrote_in_container = False
        self.values: dict[str, str] = {
            "port": str(self._port),
            "app_url": f"http://{LOOPBACK}:{self._port}",
            "data_dir": str(self.data_dir),
            **keys_for(manifest),
        }

    @classmethod
    async def open(
        cls, manifest: Manifest, *, isolate: bool = True, toxiproxy: str | None = None, image: Image | None = None
    ) -> Self:
        if image:
            container = await Container.open(image)
            app = cls(manifest, container.keeper, None, container)
        else:
            app = cls(manifest, *await _open_keeper(isolate))
        try:
            await app._connect(toxiproxy)
        except BaseException:
            await app.close()
            raise
        return app

    async def close(self) -> None:
        async def close() -> None:
            async with self._cleanup:
                await self._keeper.close()

        self._closing = self._closing or asyncio.create_task(close())
        await asyncio.shield(self._closing)

    async def _connect(self, toxiproxy: str | None) -> None:
        """Make the database, and every way in and out of the app's network."""
        network, cleanup, settings = self._network, self._cleanup, self.manifest.app
        cleanup.callback(network.close)
        self.data_dir.mkdir()
        for name in ("shims", "forks", "bytecode"):
            (self._keeper.folder / name).mkdir()

        async def link(name: str, listener: socket.socket, dial: Dial) -> None:
            cleanup.enter_context(listener)
            if toxiproxy is None:
                self.links[name] = await Relay.open(listener, dial)
            else:
                unique = f"{self._keeper.folder.name}-{name}"
                self.links[name] = await ToxiproxyLink.open(toxiproxy, unique, listener, dial)
            cleanup.push_async_callback(self.links[name].close)

        stripe_port, smtp_port = network.choose_port(), network.choose_port()
        self.values |= {"stripe_url": f"http://{LOOPBACK}:{stripe_port}", "smtp_port": str(smtp_port)}
        self.stripe_socket = cleanup.enter_context(listen_on_host())
        self._twin_port = port_of(self.stripe_socket)
        await link("stripe", await network.listen(stripe_port), partial(dial_host, self._twin_port))
        webhooks = listen_on_host()
        self._webhook_port = port_of(webhooks)
        await link("webhook", webhooks, partial(network.dial, self._port))
        if self.manifest.uses("smtp_port"):
            cleanup.push_async_callback(self.mail.close)
            await self.mail.serve(await network.listen(smtp_port))
        for port in set(settings.host_ports) if self.isolated else ():
            bridge = await Relay.open(await network.listen(port), partial(dial_host, port))
            cleanup.push_async_callback(bridge.close)
        if settings.database == "postgres":
            port, server = network.choose_port(), await cleanup.enter_async_context(shared_server())
            self.database = postgres = await Postgres.open(server, port, self._keeper.folder)
            cleanup.push_async_callback(postgres.close)
            await link("database", await network.listen(port), postgres.wire.dial)
        # An image and a confined workspace are not the user's, and their commands see nothing else.
        if not (self.container or self.confinement):
            await self._open_files()
        if settings.database is not None and self.database is None:
            url = fill(settings.database, self.values)
            self.database = Sqlite(url, self.manifest.folder, self._keeper, self._files)
            cleanup.push_async_callback(self.database.close)
        self.values["database_url"] = self.database.url if self.database else ""
        if isinstance(self._files, Copy):
            await self._restrict()

    async def _open_files(self) -> None:
        url = self.manifest.app.database
        database = file_of(fill(url, self.values), self.manifest.folder) if url and url != "postgres" else None
        if self.isolated:
            try:
                self._files = Layer(self._keeper, self.manifest.folder, database)
                self._cleanup.callback(self._files.close)
                await self._files.renew()
                return
            except OSError as error:
                self._why_no_layer = f"this system does not allow an overlay ({str(error).rpartition('] ')[2]})"
        self._files = Copy(self._keeper, self.manifest.folder, database)
        self._folder = self._files.place(self.manifest.folder)
        commands.stand_in_for_programs(self._keeper.folder / "bin", self._path)
        await _on_files("copy", self._files.renew())

    async def _restrict(self) -> None:
        allowed = [*self._network.ports, *self.manifest.app.host_ports, self._port]
        # A database's usual port is closed, here and on other hosts, unless the app starts a server of its own there.
        denied = [it for it in SERVERS if not self.isolated and str(it) not in (self.manifest.app.start or "")]
        try:
            await self._keeper.order("restrict", allowed=allowed, denied=denied)
        except OSError:
            return
        self._is_restricted = True

    @property
    def own_folders(self) -> list[Path]:
        """Where its commands and their shims write, besides the app's folder."""
        return [self.data_dir, *(self._keeper.folder / name for name in ("shims", "gate", "bytecode"))]

    @property
    def inside(self) -> tuple[Keeper, Network, dict[str, str]]:
        """The keeper, the loopback and the variables, for running other programs beside the app."""
        return self._keeper, self._network, self._environment()

    def connector(self) -> aiohttp.BaseConnector:
        return Connector(self._network.dial)

    async def dial(self, port: int) -> socket.socket:
        """What a customer's browser may reach: the app, and the twin without the link that faults act on."""
        if port == self._port:
            return await self._network.dial(port)
        if f"http://{LOOPBACK}:{port}" == self.values["stripe_url"]:
            return await dial_host(self._twin_port)
        raise ConnectionRefusedError(f"port {port} is neither the app's nor the twin's")

    def webhook_connector(self) -> aiohttp.BaseConnector:
        """Reaches the app through the `webhook` link."""
        return Connector(lambda _: dial_host(self._webhook_port))

    async def build(self) -> None:
        """Also refuses an app that nothing here can guard."""
        self._refuse_unguarded()
        if self.manifest.app.build is None or self.container:
            return
        # A keeper of its own, outside the namespace, which also ends whatever the build leaves running.
        outside = await Keeper.open(isolate=False)
        try:
            values = self.values | {"stripe_url": f"http://{LOOPBACK}:{self._twin_port}"}
            command = fill_command(self.manifest.app.build, values)
            env = environment(self.manifest, values, self._for_shims(is_build=True), self._inherited)
            await self._prepare("build", self._shell(outside, command, env, [self.log], [self.log]))
        finally:
            await outside.close()
        if self._files:
            await _on_files("renew", self._files.renew())
        self._refuse_unguarded()

    def _refuse_unguarded(self) -> None:
        if isinstance(self._files, Copy):
            commands.refuse_unguarded(self.manifest, self._path, str(self._why_no_layer))

    async def setup(self) -> None:
        if self.manifest.app.setup is not None:
            before = await self._written()
            await self._prepare("setup", self._spawn(self.manifest.app.setup))
            self._setup_wrote_in_container = bool(await self._written() - before)

    async def _written(self) -> set[str]:
        return await asyncio.to_thread(self.container.written) if self.container else set()

    async def _prepare(self, name: str, process: Process) -> None:
        status = await finish(process, PREPARE_SECONDS)
        if status is None:
            message = f"`{name}` did not end within {PREPARE_SECONDS // 60} minutes."
            raise AppError(message, process.output.tail())
        if status != 0:
            with self._blaming_the_database():
                raise diagnosis.failure(name, process)

    @contextmanager
    def _blaming_the_database(self) -> Iterator[None]:
        try:
            yield
        except AppError as error:
            if said := self._other_databases():
                raise AppError(f"{error.message.split(': it seems')[0].rstrip('.')}. {said[0]}", error.output) from None
            if "need a server" in error.message and (likely := self._attempts.likely()):
                raise AppError(f"{error.message} It may be this: {likely}.", error.output) from None
            raise

    def _other_databases(self) -> list[str]:
        return self._attempts.databases(self.database.path if isinstance(self.database, Sqlite) else None)

    def new_snapshot_folder(self) -> Path:
        return self._keeper.folder / f"snapshot-{self._keeper.new_number()}"

    async def snapshot(self) -> Snapshot:
        folder = self.new_snapshot_folder()
        await asyncio.to_thread(copy_folder, self.data_dir, folder / "data")
        if self._files:
            await _on_files("save", asyncio.to_thread(self._files.save, folder))
        # Another copy that started from such a snapshot would write to this copy's files or database.
        own = [str(self._keeper.folder), *([self.database.url] if isinstance(self.database, Postgres) else [])]
        self._snapshot_is_portable = not await asyncio.to_thread(mentions, folder, own)
        self._setup_left_a_server = bool(self._network.listening_ports())
        return await self.database.snapshot(folder) if self.database else Snapshot(folder)

    async def restore(self, snapshot: Snapshot) -> None:
        await asyncio.to_thread(copy_folder, snapshot.data, self.data_dir)
        if self._files:
            await _on_files("reset", asyncio.to_thread(self._files.restore, snapshot.folder))
        if self.database is not None:
            await self.database.restore(snapshot)
        self.mail.clear()

    def borrow_imports(self, other: Self) -> None:
        """Let even a command's first start here be from a fork server, so that its libraries are imported once."""
        for noted in (other._keeper.folder / "forks").glob("*.imports"):
            shutil.copyfile(noted, self._keeper.folder / "forks" / f"{noted.name.partition('-')[0]}.lent")

    async def start(self) -> None:
        with self._blaming_the_database():
            await self._services.start(fill(self.manifest.app.ready, self.values))
        if self._attempts.own_ports is None:
            self._attempts.own_ports = self._network.listening_ports()

    async def kill(self) -> None:
        await self._services.kill()
        # Each proxy on the way needs a few turns of the loop to pass on that the app's connections closed.
        for _ in range(12):
            await asyncio.sleep(0)

    @property
    def exited(self) -> str | None:
        return self._services.exited

    async def await_exit(self) -> None:
        await self._services.await_exit()

    async def run(self, command: str, values: Mapping[str, Any] | None = None, *, timeout: float = 60) -> Output:
        stdout, stderr = Log(MAX_OUTPUT), Log(MAX_OUTPUT)
        filled = self._fill(command, {**self.values, **(values or {})})
        # Facts are polled, and their answers would drown the log, so it gets only the errors.
        process = self._shell(self._keeper, filled, self._environment(), [stdout], [stderr, self.log])
        return Output(await finish(process, timeout), stdout.since(0), stderr.since(0))

    @property
    def shims(self) -> set[str]:
        folder = self._keeper.folder / "shims"
        return set(os.listdir(folder)) - {".attempts"} if folder.is_dir() else set()

    def why_no_calls(self) -> str:
        return diagnosis.why_no_calls(self.manifest, self.shims)

    def why_no_writes(self) -> str:
        """The likely cause, when the app's facts changed and no database write was seen."""
        if said := self._other_databases():
            return said[0]
        if self.database is None:
            return "Its state is behind host_ports, where faultlab cannot see or fail a write."
        return "Check that the app uses {database_url}, through a driver that faultlab can see."

    def remarks(self) -> list[str]:
        """What the user should know about how the app is run, as far as is known by now."""
        remarks = []
        if self.container:
            remarks.append("The app runs from its Dockerfile, in a container that has only a loopback.")
        if isinstance(self._files, Copy):
            guards = "faultlab's shims" + (" and the kernel" if self._is_restricted else " alone")
            remarks.append(f"The app runs in a copy of its folder, guarded by {guards}: {self._why_no_layer}.")
        elif not self.isolated:
            remarks.append(f"The app is not confined to loopback: {self.why_not_isolated}.")
        if self.database is not None and not self.database.can_fault:
            remarks.append("The database is outside {data_dir}, so it is not reset, locked or faulted.")
        if self.manifest.app.host_ports:
            remarks.append("What is behind host_ports is yours: the app can change it, and it is never reset.")
        return remarks + self._other_databases() + self._attempts.others()

    @property
    def state_is_private(self) -> bool:
        """Whether a snapshot demonstrably holds all of the app's state."""
        settings = self.manifest.app
        running = (names for key, names in settings.placeholders() if key == "start" or key.startswith("env."))
        told = any(names & {"data_dir", "database_url"} for names in running)
        private = self.database is None or self.database.is_private
        held = self._files is not None or (told and private)
        return held and not settings.host_ports and not self._setup_left_a_server

    @property
    def can_copy(self) -> bool:
        has_own_port = self.isolated or self.manifest.app.port is None
        portable = self._snapshot_is_portable and not self._setup_wrote_in_container
        return self.state_is_private and has_own_port and portable

    def _spawn(self, template: str) -> Process:
        command = self._fill(template, self.values)
        return self._shell(self._keeper, command, self._environment(), [self.log], [self.log])

    def _fill(self, template: str, values: Mapping[str, Any]) -> str:
        """With no layer, what the shell itself writes must be led to the copy too."""
        if not isinstance(self._files, Copy):
            return fill_command(template, values)
        home = self._files.variables["HOME"]
        for target in commands.redirections(template):
            path = os.path.join(self._folder, re.sub(r"^(~|\$HOME|\$\{HOME\})(?=/)", lambda _: home, target))
            place = locate(path, str(self._keeper.folder), writes=True)
            if os.path.isabs(target):
                template = re.sub(rf"""(>\s*["']?){re.escape(target)}""", lambda it: it[1] + place, template)  # noqa: B023
        return fill_command(template, values)

    def _shell(
        self, keeper: Keeper, command: str, env: dict[str, str], stdout: Sequence[Log], stderr: Sequence[Log]
    ) -> Process:
        # Only `build` has another keeper, whose network and files are the host's.
        folder = self._folder if keeper is self._keeper else self.manifest.folder
        prefix = self.confinement and self.confinement.prefix(folder, self.own_folders, loopback=keeper is self._keeper)
        return Process(keeper, [*(prefix or ()), "/bin/sh", "-c", command], env, folder, stdout=stdout, stderr=stderr)

    @property
    def _inherited(self) -> Mapping[str, str]:
        if self.container:
            return self.container.image.env
        return self.confinement.env if self.confinement else os.environ

    @property
    def _path(self) -> str:
        return self.manifest.app.env.get("PATH") or self._inherited.get("PATH", os.defpath)

    def _environment(self) -> dict[str, str]:
        inherited = self.database.variables(self._inherited) if self.database else self._inherited
        env = environment(self.manifest, self.values, self._for_shims(is_build=False), inherited)
        if isinstance(self._files, Copy):
            env |= {name: it for name, it in self._files.variables.items() if name not in self.manifest.app.env}
            env["PATH"] = f"{self._keeper.folder}/bin:{env.get('PATH', os.defpath)}"
        return env

    def _for_shims(self, *, is_build: bool) -> dict[str, str]:
        database, keeper, is_copy = self.database, self._keeper, isinstance(self._files, Copy) and not is_build
        ask = "import runpy, sys; sys.path += sys.argv[1:2]; find = runpy.run_path(sys.argv[2])['listening']; "
        ask += f"print(*find({keeper.pid}, sys.argv[3]), sep=chr(10))"
        libraries = str(Path(psutil.__file__).parents[1])
        return {
            "FOLDER": str(keeper.folder),
            "GUARD": "1" if is_build or not self.isolated else "",
            "WATCH": "build" if is_build else "refuse" if is_copy or not self.isolated else "note",
            "COPY": "1" if is_copy else "",
            "LAYER": "1" if isinstance(self._files, Layer) and not is_build else "",
            "PORTS": " ".join(map(str, sorted({*self._network.ports, *self.manifest.app.host_ports}))),
            "DATABASE_PORTS": " ".join(map(str, SERVERS)),
            "LISTENING": "\n".join([sys.executable, "-ISBc", ask, libraries, descendants.__file__, str(keeper.folder)]),
            "FORK": str(self._keeper.pid) if self.may_fork and sys.platform == "linux" and not self.container else "",
            "SQLITE": str(database.path) if isinstance(database, Sqlite) and database.can_fault else "",
        }


async def _on_files(verb: str, work: Awaitable[None]) -> None:
    try:
        await work
    except OSError as error:
        raise AppError(f"faultlab could not {verb} the app's files: {error}.") from None


async def _open_keeper(isolate: bool) -> tuple[Keeper, str | None]:
    # An agent's sandbox depends on the namespace.
    isolate &= os.environ.get("FAULTLAB_NAMESPACES") != "off" or confinement.current() is not None
    why_not = "namespaces were turned off" if not isolate else "only Linux has namespaces"
    if isolate and sys.platform == "linux":
        try:
            return await Keeper.open(isolate=True), None
        except OSError as error:
            why_not = f"this system does not allow a network namespace ({error.strerror})"
    return await Keeper.open(isolate=False), why_not
