"""A SQLite file, read and locked from outside the app."""

import asyncio
import json
import os
import sys
from collections.abc import AsyncIterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, closing, nullcontext, suppress
from pathlib import Path
from typing import Any

from faultlab.app.databases import sqlite_file
from faultlab.app.databases.database import QUERY_SECONDS, Action, Database, Kind
from faultlab.app.databases.sqlite_gate import SqliteGate
from faultlab.app.errors import DatabaseError
from faultlab.app.keeper import Keeper
from faultlab.app.process import MAX_OUTPUT, Process
from faultlab.app.sandbox.files import Files, Layer
from faultlab.app.snapshot import Snapshot
from faultlab.manifest import split_binds

_PREFIX = "sqlite:///"


def file_of(url: str, app_folder: Path) -> Path:
    return app_folder / url.removeprefix(_PREFIX).partition("?")[0]


class Sqlite(Database):
    def __init__(self, url: str, app_folder: Path, keeper: Keeper, files: Files | None) -> None:
        path = file_of(url, app_folder)
        in_data_dir = path.resolve().is_relative_to(keeper.folder)
        self.path = files.place(path) if files and not in_data_dir else path
        self.url = f"{_PREFIX}{self.path}{''.join(url.partition('?')[1:])}"
        self._keeper = keeper
        self._is_private = in_data_dir or files is not None
        self._is_in_layer = isinstance(files, Layer) and not in_data_dir
        self._reader: Process | None = None
        self._hooks = SqliteGate(keeper.folder, self.ask)
        self._locker = ThreadPoolExecutor(1)

    @property
    def is_private(self) -> bool:
        return self._is_private

    @property
    def can_fault(self) -> bool:
        return self._is_private

    def actions(self, kind: Kind) -> tuple[Action, ...]:
        possible = {"write": (Action.FAIL, Action.BUSY), "commit": (Action.FAIL,)}
        return possible.get(kind, ()) if self.can_fault else ()

    def _gate_changed(self) -> None:
        self._hooks.turn(on=self._gate is not None and self.can_fault)

    async def query(self, sql: str, binds: Mapping[str, Any]) -> Any:
        parts = split_binds(sql)
        statement = "".join(text + ("?" if name else "") for text, name in parts)
        values = [binds.get(name) for _, name in parts if name]
        values = [json.dumps(value) if isinstance(value, dict | list) else value for value in values]
        question: Any = (statement, values, QUERY_SECONDS, str(self._keeper.folder))
        if self._is_in_layer:
            async with self._asking(question) as answer:
                value, problem = answer or (None, "the process that reads the database has ended")
        else:
            value, problem = await asyncio.to_thread(sqlite_file.query, self.path, *question)
        if problem:
            raise DatabaseError(problem)
        return value

    @asynccontextmanager
    async def hold_writes(self) -> AsyncIterator[bool]:
        if self._is_in_layer or not self.can_fault:
            async with self._asking(()) if self.can_fault else nullcontext() as held:
                yield bool(held)
            return
        # One thread does both, in turn, so even a cancelled wait for the lock ends unlocked.
        locking = self._locker.submit(sqlite_file.lock, self.path)
        try:
            yield await asyncio.shield(asyncio.wrap_future(locking)) is not None
        finally:
            unlocking = self._locker.submit(lambda: sqlite_file.unlock(locking.result()))
            await asyncio.shield(asyncio.wrap_future(unlocking))

    @asynccontextmanager
    async def _asking(self, question: Any) -> AsyncIterator[Any]:
        """The answer of `sqlite_file` in the layer, or None. A lock is let go by the time that this ends."""
        door = self._keeper.folder / "sqlite"
        if self._reader is None or self._reader.status is not None:
            door.unlink(missing_ok=True)
            argv = [sys.executable, "-I", "-S", sqlite_file.__file__, str(door), str(self.path)]
            self._reader = Process(self._keeper, argv, os.environ.copy(), self._keeper.folder)
        while self._reader.status is None:
            with suppress(OSError):
                answers, questions = await asyncio.open_unix_connection(door, limit=MAX_OUTPUT * 100)
                break
            await asyncio.sleep(0.005)
        else:
            yield None
            return
        with closing(questions):
            questions.write(json.dumps(question).encode() + b"\n")
            yield json.loads(await answers.readline() or "null")
            questions.write_eof()
            await answers.read()

    async def snapshot(self, folder: Path) -> Snapshot:
        """The file is in the data folder or among the app's files, which are both saved."""
        return Snapshot(folder)

    async def restore(self, snapshot: Snapshot) -> None:
        return

    async def close(self) -> None:
        self._hooks.close()
