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
from collections.abc import Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

# Committed data may be in the write-ahead log, and a crash leaves a journal that undoes half a commit.
_PARTS = ("", "-wal", "-journal")
_LOCK_SECONDS = 0.25


def query(path: Path, sql: str, values: Sequence[Any], seconds: float, scratch: str) -> tuple[Any, str | None]:
    """The first value, or else what went wrong."""
    try:
        if not path.is_file():
            return None, f"there is no database at {path}; is the app told to use {{database_url}}?"
        try:
            return _first_value(path, "ro", sql, values, seconds), None
        except sqlite3.OperationalError as error:
            if not getattr(error, "sqlite_errorname", "").startswith(("SQLITE_BUSY", "SQLITE_READONLY_")):
                raise
        # The app holds an exclusive lock, or died in a commit. A copy can be opened, and recovers by itself.
        for _ in range(20):
            with tempfile.TemporaryDirectory(dir=scratch) as folder:
                before = _versions(path)
                for part in _PARTS:
                    with suppress(FileNotFoundError):
                        shutil.copyfile(f"{path.resolve()}{part}", f"{folder}/copy{part}")
                if _versions(path) == before:
                    return _first_value(Path(folder, "copy"), "rw", sql, values, seconds), None
        return None, "the database is locked, and keeps changing"
    except (sqlite3.Error, OSError, OverflowError, UnicodeError) as error:
        return None, f"the query took over {seconds} s" if str(error) == "interrupted" else str(error)


def lock(path: Path) -> sqlite3.Connection | None:
    """A connection that holds the write lock until it is closed."""
    connection = None
    try:
        connection = _connect(path, "rw")
        connection.execute("begin immediate")
    except sqlite3.Error:
        unlock(connection)
        return None
    return connection


def unlock(connection: sqlite3.Connection | None) -> None:
    if connection:
        connection.close()


def _connect(path: Path, mode: str) -> sqlite3.Connection:
    return sqlite3.connect(f"{path.as_uri()}?mode={mode}", timeout=_LOCK_SECONDS, isolation_level=None, uri=True)


def _first_value(path: Path, mode: str, sql: str, values: Sequence[Any], seconds: float) -> Any:
    deadline = time.monotonic() + seconds
    with closing(_connect(path, mode)) as connection:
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
            arguments = json.loads(self.rfile.readline())
            answer = query(path, *arguments) if arguments else (held := lock(path)) is not None
            self.wfile.write(json.dumps(answer).encode() + b"\n")
            self.rfile.read()
        unlock(held)


if __name__ == "__main__":
    socketserver.ThreadingUnixStreamServer.request_queue_size = 1024
    socketserver.ThreadingUnixStreamServer(sys.argv[1], _Handler).serve_forever()
