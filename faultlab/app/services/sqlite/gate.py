"""Answers the SQLite hooks in the shims.

A hook must wait in the middle of a synchronous call, and Node has no synchronous sockets. So while the
file `gate/on` exists, a hook writes a line of JSON to the pipe `gate/questions` and polls for a symbolic
link, named by the question, whose target is the action. A link appears whole, in one system call.
"""

import asyncio
import json
import os
from contextlib import suppress
from pathlib import Path

from faultlab.app.services.database import Action, Gate, Moment


class SqliteGate:
    def __init__(self, private_folder: Path, ask: Gate) -> None:
        self._folder = private_folder / "gate"
        self._ask = ask
        self._unread = b""
        self._answering: set[asyncio.Task[None]] = set()
        self._folder.mkdir()
        os.mkfifo(self._folder / "questions")
        # Open for writing too, so that the pipe does not end whenever a hook closes it.
        self._questions = os.open(self._folder / "questions", os.O_RDWR | os.O_NONBLOCK)
        asyncio.get_running_loop().add_reader(self._questions, self._read)

    def turn(self, *, on: bool) -> None:
        # Made anew or not at all, since the app can write here and may have left a link.
        with suppress(FileNotFoundError, FileExistsError):
            (self._folder / "on").touch(exist_ok=False) if on else (self._folder / "on").unlink()

    def close(self) -> None:
        asyncio.get_running_loop().remove_reader(self._questions)
        os.close(self._questions)
        for task in self._answering:
            task.cancel()

    def _read(self) -> None:
        *lines, self._unread = (self._unread + os.read(self._questions, 1 << 16)).split(b"\n")
        for line in lines:
            name, kind, table = json.loads(line)
            task = asyncio.create_task(self._answer(name, Moment(kind, table)))
            self._answering.add(task)
            task.add_done_callback(self._answering.discard)

    async def _answer(self, name: str, moment: Moment) -> None:
        action = Action.PROCEED
        try:
            action = await self._ask(moment)
        finally:
            with suppress(OSError):
                (self._folder / Path(name).name).symlink_to(action.value)
