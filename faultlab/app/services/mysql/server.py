"""One copy's throw-away MariaDB or MySQL server.

Its state is its data folder. Putting that back and starting again is quicker than replaying a dump, and misses nothing.
"""

import asyncio
import importlib
import json
import weakref
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Self

from faultlab import waits
from faultlab.app.errors import AppError, DatabaseError
from faultlab.app.sandbox.sandbox import Sandbox
from faultlab.app.services.local_server import LocalServer
from faultlab.app.services.mysql.login import USER
from faultlab.app.services.programs import find_program
from faultlab.app.snapshot import copy_folder
from faultlab.errors import UsageError

if TYPE_CHECKING:
    from pymysql import Connection

DATABASE = "faultlab"
READER = "faultlab_reader"
_INSTALL = "apt install mariadb-server, dnf install mariadb-server, brew install mariadb"
_FOLDERS = ("/opt/homebrew/opt/m[ay]*/bin", "/usr/local/opt/m[ay]*/bin", "/usr/local/mysql/bin")
# Small, since every reset copies the files. Only the app is ever killed, so nothing needs to reach the disk.
_OPTIONS = (
    "--innodb-data-file-path=ibdata1:5M:autoextend",
    "--innodb-autoextend-increment=1",
    "--innodb-buffer-pool-size=32M",
    "--innodb-log-buffer-size=2M",
    "--innodb-flush-log-at-trx-commit=0",
    "--innodb-doublewrite=0",
    "--innodb-use-native-aio=0",
    "--innodb-buffer-pool-load-at-startup=0",
    "--key-buffer-size=1M",
    "--performance-schema=0",
    "--character-set-server=utf8mb4",
    "--max-allowed-packet=64M",
    "--skip-log-bin",
    # Or a table's DATA DIRECTORY could be any folder.
    "--skip-symbolic-links",
)
_MARIADB_OPTIONS = (
    "--innodb-log-file-size=8M",
    "--innodb-undo-tablespaces=0",
    "--innodb-temp-data-file-path=ibtmp1:5M:autoextend",
    "--aria-pagecache-buffer-size=4M",
    "--loose-debug-no-sync",
    "--skip-ssl",
    # A jump of the clock would look like a server that hangs, and it would abort.
    "--innodb-fatal-semaphore-wait-threshold=4294967295",
)
_MYSQL_OPTIONS = (
    "--loose-innodb-redo-log-capacity=16M",
    "--loose-mysqlx=0",
    "--auto-generate-certs=0",
    "--tls-version=",
)
_FIRST_STATEMENTS = (
    f"create user {USER}@localhost, {READER}@localhost",
    f"grant all on *.* to {USER}@localhost with grant option",
    f"grant select, execute, show view on *.* to {READER}@localhost",
    f"create database {DATABASE}",
    # Django and Connector/J ask for this zone by name.
    "insert into mysql.time_zone values (1, 'N')",
    "insert into mysql.time_zone_name values ('UTC', 1), ('Etc/UTC', 1)",
    "insert into mysql.time_zone_transition_type values (1, 0, 0, 0, 'UTC')",
)


class Server:
    _with_first_files: ClassVar["weakref.WeakSet[Server]"] = weakref.WeakSet()
    """Making a server's first files takes seconds, so later copies take them from one of these."""

    def __init__(self, program: Path, local: LocalServer) -> None:
        self.socket_path = local.folder / "socket"
        self.settings: list[str] = []
        """The app's SET GLOBAL statements, which the data folder does not keep."""
        self.is_mariadb = False
        self.syntax_error: str | None = None
        """Where in the app's SQL the server first found one."""
        self._program, self._local = program, local
        self._data, self._first_files = local.folder / "data", local.folder / "first"

    @classmethod
    async def open(cls, sandbox: Sandbox) -> Self:
        try:
            await asyncio.to_thread(importlib.import_module, "pymysql")
        except ImportError:
            raise UsageError(
                "MySQL needs faultlab's mysql extra: install faultlab[mysql], or run pip install pymysql."
            ) from None
        server = cls(find_server(), await LocalServer.open(sandbox, "MySQL"))
        sandbox.cleanup.callback(cls._with_first_files.discard, server)
        await server._begin()
        return server

    async def save(self, folder: Path) -> None:
        await self._shut_down()
        await asyncio.to_thread(copy_folder, self._data, folder / "data")
        (folder / "server.json").write_text(json.dumps({"program": self._identity, "settings": self.settings}))
        await self._start()

    async def restore(self, folder: Path) -> None:
        await self._local.stop()
        await self._local.copy_in(folder / "data", self._data)
        self.settings = json.loads((folder / "server.json").read_text())["settings"]
        await self._start()

    def check_fits(self, folder: Path) -> None:
        if json.loads((folder / "server.json").read_text())["program"] != self._identity:
            raise DatabaseError("the snapshot was made by another version of the server")

    def connect(self, user: str, **options: Any) -> "Connection[Any]":
        """Blocks."""
        import pymysql

        return pymysql.connect(
            unix_socket=str(self.socket_path), user=user, autocommit=True, ssl_disabled=True, **options
        )

    async def administer(self, *statements: str, user: str = USER) -> tuple[tuple[Any, ...], ...]:
        """The rows of the last."""

        def administer() -> tuple[tuple[Any, ...], ...]:
            with driver_errors(), closing(self.connect(user, read_timeout=waits.SERVER_START)) as connection:
                cursor = connection.cursor()
                for statement in statements:
                    cursor.execute(statement)
                return tuple(cursor.fetchall())

        return await asyncio.to_thread(administer)

    @property
    def _identity(self) -> str:
        status = self._program.stat()
        return f"{self._program} {status.st_size} {status.st_mtime_ns}"

    async def _begin(self) -> None:
        (files := self._local.folder / "files").mkdir()
        self._local.give(files)
        real = self._program.resolve()
        installers = [
            real.parents[1] / folder / name
            for name in ("mariadb-install-db", "mysql_install_db")
            for folder in ("bin", "scripts")
        ]
        # MySQL's own server has no such script, and makes its first files itself.
        installer = next((it for it in installers if it.exists()), None)
        self.is_mariadb = installer is not None
        self._options = [*_OPTIONS, *(_MARIADB_OPTIONS if installer else _MYSQL_OPTIONS), f"--datadir={self._data}"]
        self._options += [f"--secure-file-priv={files}"]
        if other := next((it for it in self._with_first_files if it._program == self._program), None):
            await self._local.copy_in(other._first_files, self._data)
        else:
            await self._make_first_files(installer)
        await self._start()

    async def _make_first_files(self, installer: Path | None) -> None:
        how = ["--initialize-insecure"]
        if installer:
            how = [f"--basedir={installer.parents[1]}", "--auth-root-authentication-method=normal"]
            how += ["--skip-test-db", "--skip-name-resolve"]
        try:
            command = (installer or self._program, "--no-defaults", *how, *self._options)
            await self._local.run(*command, timeout=waits.SERVER_INIT)
        except AppError as error:
            raise UsageError(f"{error.message}\n{error.output}") from None
        await self._start()
        await self.administer(*_FIRST_STATEMENTS, user="root")
        await self._shut_down()
        await asyncio.to_thread(copy_folder, self._data, self._first_files)
        self._with_first_files.add(self)

    async def _start(self) -> None:
        where = [f"--socket={self.socket_path}", f"--pid-file={self._local.folder / 'pid'}"]
        # Left by a server that was killed.
        for name in ("socket", "socket.lock"):
            (self._local.folder / name).unlink(missing_ok=True)
        options = [*self._options, *where, "--skip-networking", "--max-connections=500"]
        await self._local.start(self._program, "--no-defaults", *options, is_ready=self._greets)
        for setting in self.settings:
            # It may have used a variable of its session.
            with suppress(DatabaseError):
                await self.administer(setting)

    async def _greets(self) -> bool:
        """It listens well before it is ready."""
        try:
            reader, writer = await asyncio.open_unix_connection(self.socket_path)
            with closing(writer):
                return bool(await asyncio.wait_for(reader.read(1), waits.SERVER_START))
        except OSError:
            return False

    async def _shut_down(self) -> None:
        await self.administer("shutdown")
        await self._local.stop(patience=waits.SERVER_DUMP)


def find_server() -> Path:
    return find_program("mysqld", "mariadbd", server="MySQL", install=_INSTALL, folders=_FOLDERS)


@contextmanager
def driver_errors() -> Iterator[None]:
    import pymysql

    try:
        yield
    except (pymysql.Error, UnicodeError) as error:
        raise DatabaseError(str(error.args[-1] if isinstance(error, pymysql.Error) else error)) from None
