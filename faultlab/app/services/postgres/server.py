"""One copy's throw-away PostgreSQL server."""

import asyncio
import importlib
import io
import os
import signal
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile

from faultlab import waits
from faultlab.app.errors import AppError
from faultlab.app.sandbox.sandbox import Sandbox
from faultlab.app.services.local_server import LocalServer
from faultlab.app.services.postgres import archive
from faultlab.app.services.postgres.names import DATABASE
from faultlab.app.services.programs import find_program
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
    # Its state is thrown away whenever it is killed, so nothing needs to reach the disk.
    "fsync": "off",
    "synchronous_commit": "off",
    "full_page_writes": "off",
    # Old logs would only make a snapshot larger.
    "wal_recycle": "off",
    "max_connections": 300,
    "shared_buffers": "16MB",
    # Kept in the data folder, so it goes when the folder does.
    "dynamic_shared_memory_type": "mmap",
    "autovacuum": "off",
    "timezone": "UTC",
}

_blanks: dict[Path, ZipFile] = {}
"""What initdb made, by the folder of the programs. It is slow, so it runs once."""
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
    def __init__(self, local: LocalServer, programs: Path) -> None:
        self._local, self._programs = local, programs
        self._data = local.folder / "data"
        # With the data, so that a reset also removes a killed server's lock on it.
        self.socket_path = self._data / f".s.PGSQL.{_PORT}"

    @classmethod
    async def open(cls, sandbox: Sandbox) -> Self:
        try:
            await asyncio.to_thread(importlib.import_module, "psycopg")
        except ImportError:
            raise UsageError(
                "PostgreSQL needs faultlab's postgres extra: install faultlab[postgres], "
                "or run pip install 'psycopg[binary]'."
            ) from None
        programs = await asyncio.to_thread(find_programs)
        server = cls(await LocalServer.open(sandbox, "PostgreSQL"), programs)
        if programs not in _blanks:
            _blanks[programs] = await server._make_blank()
        await server.restore(_blanks[programs])
        return server

    async def save(self, file: Path) -> None:
        """Sessions are ended, as by a fast shutdown."""
        import psycopg

        # Asked of the server itself, because in a sandbox its process id is not ours to use.
        with suppress(psycopg.Error):
            await self.administer("copy (select where false) to program 'read pid < postmaster.pid; kill -INT $pid'")
        await self._local.stop(patience=waits.SERVER_START)
        await asyncio.to_thread(archive.pack, self._data, file, ZIP_STORED)
        await self._start()

    async def restore(self, saved: ZipFile) -> None:
        await self._local.stop()
        await asyncio.to_thread(archive.unpack, saved, self._data)
        await self._start()

    def can_restore(self, saved: ZipFile) -> bool:
        version = f"{self._data.name}/PG_VERSION"
        return saved.read(version) == _blanks[self._programs].read(version)

    async def connect(self, options: str = "") -> "AsyncConnection[Any]":
        import psycopg

        with _users_variables_hidden():
            return await psycopg.AsyncConnection.connect(
                host=str(self._data),
                port=_PORT,
                user=USER,
                dbname=DATABASE,
                options=options,
                # Given outright, because psycopg looks for these in os.environ.
                hostaddr="",
                target_session_attrs="any",
                connect_timeout=waits.POSTGRES_CONNECT,
                autocommit=True,
                # Binds become literals, which fit any column's type, as they do in SQLite.
                cursor_factory=psycopg.AsyncClientCursor,
            )

    async def administer(self, statement: str) -> None:
        async with await self.connect() as connection:
            await connection.execute(statement.encode())

    async def _make_blank(self) -> ZipFile:
        initdb = (self._programs / "initdb", "-D", self._data, "-U", USER, "--auth=trust", "--encoding=UTF8")
        for locale in ("C.UTF-8", "en_US.UTF-8", "C"):
            try:
                options = ("--no-sync", "--wal-segsize=1", f"--locale={locale}")
                await self._local.run(*initdb, *options, timeout=waits.SERVER_INIT)
                break
            except AppError as error:
                output = error.output
        else:
            raise UsageError(f"PostgreSQL's initdb in {self._programs} failed:\n{output}")
        await asyncio.to_thread(archive.pack, self._data, blank := io.BytesIO(), ZIP_DEFLATED)
        return ZipFile(blank)

    async def _start(self) -> None:
        settings = {**_SETTINGS, "unix_socket_directories": f'"{self._data}"'}
        flags = [f"--{name}={value}" for name, value in settings.items()]
        # SIGQUIT lets it free its System V shared memory. After a SIGKILL, the next start in this folder does.
        await self._local.start(
            self._programs / "postgres", "-D", self._data, *flags, is_ready=self._is_ready, stop_signal=signal.SIGQUIT
        )

    async def _is_ready(self) -> bool:
        """As pg_ctl tells."""
        with suppress(OSError):
            return (self._data / "postmaster.pid").read_bytes().rstrip().endswith(b"\nready")
        return False


def find_programs() -> Path:
    install = "apt install postgresql, dnf install postgresql-server, brew install postgresql"
    folders = list(_USUAL_FOLDERS)
    with suppress(OSError, subprocess.SubprocessError):
        named = subprocess.check_output(["pg_config", "--bindir"], text=True, timeout=waits.PG_CONFIG).strip()
        folders = [named] if os.access(f"{named}/initdb", os.X_OK) else folders
    return find_program("initdb", server="PostgreSQL", install=install, folders=folders).resolve().parent
