"""A throw-away PostgreSQL server, shared by the copies of an app."""

import asyncio
import importlib
import itertools
import os
import pwd
import re
import shutil
import signal
import subprocess
import weakref
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from glob import glob
from pathlib import Path
from typing import TYPE_CHECKING, Any

from faultlab import waits
from faultlab.app.errors import AppError
from faultlab.app.processes.process import Process, finish
from faultlab.app.processes.supervisor import Supervisor
from faultlab.app.sandbox import confinement
from faultlab.app.services.postgres.certificate import Certificate
from faultlab.errors import UsageError

if TYPE_CHECKING:
    from psycopg import AsyncConnection

USER = "postgres"
_PORT = 5432
_USUAL_FOLDERS = (
    "/usr/lib/postgresql/*/bin",
    "/usr/pgsql-*/bin",
    "/opt/homebrew/opt/postgresql*/bin",
    "/usr/local/opt/postgresql*/bin",
    "/Applications/Postgres.app/Contents/Versions/*/bin",
)
_SETTINGS = {
    "listen_addresses": "",
    "port": _PORT,
    # Only the app is ever killed, so nothing needs to reach the disk.
    "fsync": "off",
    "synchronous_commit": "off",
    "full_page_writes": "off",
    "max_connections": 500,
    "shared_buffers": "64MB",
    # Kept in the data folder, so it goes when the folder does.
    "dynamic_shared_memory_type": "mmap",
    "autovacuum": "off",
    "timezone": "UTC",
}


_connecting: set[object] = set()


@contextmanager
def _users_variables_hidden() -> Iterator[None]:
    """libpq reads the PG variables, and no argument overrides some of them, such as PGSERVICE and PGTZ.

    They are hidden from C libraries only. os.environ keeps them, for an app that starts meanwhile.
    """
    _connecting.add(this := object())
    for name in [it for it in os.environ if it.startswith("PG")]:
        os.unsetenv(name)
    try:
        yield
    finally:
        _connecting.remove(this)
        for name in [it for it in os.environ if it.startswith("PG") and not _connecting]:
            os.putenv(name, os.environ[name])


class Server:
    _supervisor: Supervisor
    _programs: Path
    certificate: Certificate

    def __init__(self) -> None:
        self.users = 0
        self.lock = asyncio.Lock()
        self._numbers = itertools.count(1)
        # The app is its superuser, who can read files and run programs.
        self._confinement = confinement.current()

    @property
    def socket_path(self) -> Path:
        return self._supervisor.folder / f".s.PGSQL.{_PORT}"

    def new_name(self, kind: str) -> str:
        return f"faultlab_{kind}_{next(self._numbers)}"

    async def start(self) -> None:
        try:
            await asyncio.to_thread(importlib.import_module, "psycopg")
            self.certificate = await asyncio.to_thread(Certificate)
        except ImportError:
            raise UsageError(
                'database = "postgres" needs faultlab\'s postgres extra: install faultlab[postgres], '
                "or run pip install 'psycopg[binary]' trustme."
            ) from None
        self._programs = await asyncio.to_thread(find_programs)
        self._supervisor = await Supervisor.open(isolate=False)
        try:
            await self._start()
        except BaseException:
            await self._supervisor.close()
            raise

    async def _start(self) -> None:
        from psycopg import OperationalError

        folder = self._supervisor.folder
        # In a sandbox nobody is root.
        if account := {} if self._confinement and self._confinement.bubblewrap else _unprivileged_account():
            os.chown(folder, account["user"], account["group"])
        data = ["-D", str(folder / "data")]
        options = ["-U", USER, "--auth=trust", "--encoding=UTF8", "--no-sync"]
        for locale in ("C.UTF-8", "en_US.UTF-8", "C"):
            process = self._spawn("initdb", *data, *options, f"--locale={locale}", **account)
            if await finish(process, waits.SERVER_INIT) == 0:
                break
        else:
            raise UsageError(f"PostgreSQL's initdb in {self._programs} failed:\n{process.output.tail()}")
        settings = {**_SETTINGS, "unix_socket_directories": f'"{folder}"'}
        flags = [f"--{name}={value}" for name, value in settings.items()]
        # SIGQUIT stops it at once, and unlike SIGKILL lets it free its System V shared memory.
        process = self._spawn("postgres", *data, *flags, stop_signal=signal.SIGQUIT, **account)
        for _ in range(round(waits.SERVER_START / waits.PROCESS_POLL)):
            with suppress(OperationalError):
                return await self.administer("select 1")
            if process.status is not None:
                break
            await asyncio.sleep(waits.PROCESS_POLL)
        raise UsageError(f"PostgreSQL in {self._programs} did not start:\n{process.output.tail()}")

    async def stop(self) -> None:
        await self._supervisor.close()

    async def connect(self, database: str, options: str = "") -> "AsyncConnection[Any]":
        import psycopg

        with _users_variables_hidden():
            return await psycopg.AsyncConnection.connect(
                host=str(self._supervisor.folder),
                port=_PORT,
                user=USER,
                dbname=database,
                options=options,
                # Given outright, because psycopg looks for these in os.environ.
                hostaddr="",
                target_session_attrs="any",
                connect_timeout=waits.POSTGRES_CONNECT,
                autocommit=True,
                # Binds become literals, which fit any column's type, as they do in SQLite.
                cursor_factory=psycopg.AsyncClientCursor,
            )

    async def administer(self, *statements: str) -> None:
        async with await self.connect("postgres") as connection:
            for statement in statements:
                await connection.execute(statement.encode())

    async def run_client(self, program: str, *arguments: str) -> None:
        process = self._spawn(program, "-h", str(self._supervisor.folder), "-p", str(_PORT), "-U", USER, *arguments)
        if await finish(process, waits.SERVER_DUMP) != 0:
            raise AppError(f"PostgreSQL's {program} failed.", process.output.tail())

    def _spawn(self, program: str, *arguments: str, **options: Any) -> Process:
        inherited = self._confinement.env if self._confinement else os.environ
        env = {name: value for name, value in inherited.items() if not name.startswith(("PG", "LC_"))}
        prefix = self._confinement.prefix(self._supervisor.folder, loopback=False) if self._confinement else []
        argv = [*prefix, str(self._programs / program), *arguments]
        return Process(self._supervisor, argv, {**env, "LC_ALL": "C"}, self._supervisor.folder, **options)


_servers: weakref.WeakKeyDictionary[asyncio.AbstractEventLoop, Server] = weakref.WeakKeyDictionary()


@asynccontextmanager
async def shared_server() -> AsyncIterator[Server]:
    """The server runs from its first user's arrival until its last user leaves."""
    server = _servers.setdefault(asyncio.get_running_loop(), Server())
    async with server.lock:
        if not server.users:
            await server.start()
        server.users += 1
    try:
        yield server
    finally:
        async with server.lock:
            server.users -= 1
            if not server.users:
                await server.stop()


def find_programs() -> Path:
    folders = [Path(found).resolve().parent for found in [shutil.which("initdb")] if found]
    with suppress(OSError, subprocess.SubprocessError):
        folders.append(
            Path(subprocess.check_output(["pg_config", "--bindir"], text=True, timeout=waits.PG_CONFIG).strip())
        )
    usual = [folder for pattern in _USUAL_FOLDERS for folder in glob(pattern)]
    folders += map(Path, sorted(usual, key=lambda name: [*map(int, re.findall(r"\d+", name))], reverse=True))
    for folder in folders:
        if all(os.access(folder / program, os.X_OK) for program in ("initdb", "postgres")):
            return folder
    raise UsageError(
        'database = "postgres" needs PostgreSQL\'s server programs, and initdb was not found. Install them '
        "(apt install postgresql, dnf install postgresql-server, brew install postgresql) "
        "or put them on PATH."
    )


def _unprivileged_account() -> dict[str, Any]:
    """Popen's options for running the server, which refuses to run as root."""
    if os.geteuid() != 0:
        return {}
    try:
        nobody = pwd.getpwnam("nobody")
    except KeyError:
        raise UsageError("PostgreSQL will not run as root, and there is no user `nobody` to run it as.") from None
    return {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
