"""Reads and locks a SQLite file, on the standard library alone.

Locks and the write-ahead log work only among processes that see the file through one mount. So for a file in the
app's layer this runs in there as a script, and answers one question on each connection to its socket.
"""

import json
import os
import shutil
import socketserver
import sqlite3
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from functools import partial
from pathlib import Path
from typing import Any

# Committed data may be in the write-ahead log, and a crash leaves a journal that undoes half a commit.
_PARTS = ("", "-wal", "-journal")


def query(
    path: Path, sql: str, values: Sequence[Any], seconds: float, patience: float, scratch: str
) -> tuple[Any, str | None]:
    """The first value, or else what went wrong. The app's commits get `patience` to leave a gap for it."""
    read = partial(_first_value, sql=sql, values=values, seconds=seconds)
    try:
        if not path.is_file():
            return None, f"there is no database at {path}; is the app told to use {{database_url}}?"
        try:
            return _read_in_place(path, read, patience), None
        except sqlite3.OperationalError as error:
            if not getattr(error, "sqlite_errorname", "").startswith(("SQLITE_BUSY", "SQLITE_READONLY_")):
                raise
        except TimeoutError:
            pass
        # The app holds an exclusive lock, or died in a commit. A copy can be opened, and recovers by itself.
        for _ in range(20):
            with tempfile.TemporaryDirectory(dir=scratch) as folder:
                before = _versions(path)
                for part in _PARTS:
                    with suppress(FileNotFoundError):
                        shutil.copyfile(f"{path.resolve()}{part}", f"{folder}/copy{part}")
                if _versions(path) == before:
                    with closing(_connect(Path(folder, "copy"), "rw", patience)) as connection:
                        return read(connection), None
        return None, "the database is locked, and keeps changing"
    except (sqlite3.Error, OSError, OverflowError, UnicodeError) as error:
        return None, f"the query took over {seconds} s" if str(error) == "interrupted" else str(error)


def _read_in_place(path: Path, read: Callable[[sqlite3.Connection], Any], patience: float) -> Any:
    """Outside WAL mode a reader's lock would fail the commit of an app that has no busy timeout.

    So this takes none, and counts a reading only if no commit overlapped it.
    """
    deadline = time.monotonic() + patience
    while time.monotonic() < deadline:
        with closing(_connect(path, "ro&nolock=1", patience)) as connection:
            try:
                before = connection.execute("pragma data_version").fetchall()
            except sqlite3.DatabaseError as error:
                # How SQLite refuses WAL mode with no locks. There a reader is in nobody's way.
                if error.sqlite_errorname == "SQLITE_CANTOPEN":
                    with closing(_connect(path, "ro", patience)) as locking:
                        return read(locking)
                before = None
            if before and not _is_half_written(path):
                try:
                    value = read(connection)
                except sqlite3.DatabaseError as error:
                    if str(error) == "interrupted" or _is_unchanged(path, connection, before):
                        raise
                else:
                    if _is_unchanged(path, connection, before):
                        return value
        time.sleep(patience / 500)
    raise TimeoutError


def _is_half_written(path: Path) -> bool:
    """A journal gets its header before the first page of the database is written, and loses it after the last."""
    with suppress(FileNotFoundError), open(f"{path.resolve()}-journal", "rb") as journal:
        return any(journal.read(1))
    return False


def _is_unchanged(path: Path, connection: sqlite3.Connection, before: list[Any]) -> bool:
    with suppress(sqlite3.DatabaseError):
        return not _is_half_written(path) and connection.execute("pragma data_version").fetchall() == before
    return False


def lock(path: Path, patience: float) -> sqlite3.Connection | None:
    """A connection that holds the write lock until it is closed."""
    connection = None
    try:
        connection = _connect(path, "rw", patience)
        connection.execute("begin immediate")
    except sqlite3.Error:
        unlock(connection)
        return None
    return connection


def unlock(connection: sqlite3.Connection | None) -> None:
    if connection:
        connection.close()


def _connect(path: Path, mode: str, patience: float) -> sqlite3.Connection:
    return sqlite3.connect(f"{path.as_uri()}?mode={mode}", timeout=patience, isolation_level=None, uri=True)


def _first_value(connection: sqlite3.Connection, sql: str, values: Sequence[Any], seconds: float) -> Any:
    deadline = time.monotonic() + seconds
    connection.text_factory = bytes
    connection.execute("pragma query_only = on")
    # ATTACH and VACUUM INTO create files even on a read-only connection.
    connection.setlimit(sqlite3.SQLITE_LIMIT_ATTACHED, 0)
    connection.set_progress_handler(lambda: time.monotonic() > deadline, 100_000)
    with closing(connection.execute(sql, values)) as cursor:
        value = (cursor.fetchone() or [None])[0]
    return value.decode(errors="backslashreplace") if isinstance(value, bytes) else value


def _versions(path: Path) -> list[tuple[str, int, int]]:
    versions = []
    for part in _PARTS:
        with suppress(FileNotFoundError):
            status = os.stat(f"{path.resolve()}{part}")
            versions.append((part, status.st_size, status.st_mtime_ns))
    return versions


class _Handler(socketserver.StreamRequestHandler):
    def handle(self) -> None:
        path, held = Path(sys.argv[2]), None
        with suppress(OSError, ValueError):
            verb, *arguments = json.loads(self.rfile.readline())
            answer = query(path, *arguments) if verb == "query" else (held := lock(path, *arguments)) is not None
            self.wfile.write(json.dumps(answer).encode() + b"\n")
            self.rfile.read()
        unlock(held)


if __name__ == "__main__":
    socketserver.ThreadingUnixStreamServer.request_queue_size = 1024
    socketserver.ThreadingUnixStreamServer(sys.argv[1], _Handler).serve_forever()
