"""Starts a supervisor (see supervisor_main) and gives it orders."""

import asyncio
import itertools
import json
import os
import socket
import struct
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, Self

import psutil

from faultlab.app.errors import AppError

_GONE = "The process that runs the app's commands has ended."


class Supervisor:
    folder: Path
    _orders: asyncio.WriteTransport

    def __init__(self, orders: socket.socket, isolate: bool, handover: socket.socket | None) -> None:
        self.isolated = isolate
        self.on_exit: dict[int, Callable[[int], None]] = {}
        self._loop = asyncio.get_running_loop()
        self._numbers = itertools.count(1)
        self._waiting: dict[int, asyncio.Future[list[int]]] = {0: self._loop.create_future()}
        self._ended = asyncio.Event()
        self._unread = b""
        self._descriptors: list[int] = []
        self._answers, answers = socket.socketpair()
        self._answers.setblocking(False)
        self._process: subprocess.Popen[bytes] | None = None
        with answers:
            ends = (orders.fileno(), answers.fileno())
            if handover is not None:
                socket.send_fds(handover, [b"."], ends)
                self.pid: int = struct.unpack("3i", handover.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12))[0]
                return
            script = [sys.executable, "-I", "-S", str(Path(__file__).with_name("supervisor_main.py"))]
            self._process = subprocess.Popen(
                [*script, *map(str, ends), "isolate" if isolate else "share", str(Path(psutil.__file__).parents[1])],
                pass_fds=ends,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                # Out of reach of the terminal's Ctrl-C, which must not cut the cleaning up short.
                start_new_session=True,
            )
        self.pid = self._process.pid

    @classmethod
    async def open(cls, *, isolate: bool, handover: socket.socket | None = None) -> Self:
        """Raises OSError when the system refuses the namespace. `handover` reaches one in a container."""
        loop = asyncio.get_running_loop()
        ours, theirs = socket.socketpair()
        with theirs:
            orders, _ = await loop.create_connection(asyncio.Protocol, sock=ours)
            supervisor = cls(theirs, isolate, handover)
        supervisor._orders = orders
        loop.add_reader(supervisor._answers, supervisor._read)
        try:
            await supervisor._waiting[0]
        except BaseException:
            await supervisor.close()
            raise
        return supervisor

    def new_number(self) -> int:
        return next(self._numbers)

    def order(self, verb: str, **arguments: Any) -> asyncio.Future[list[int]]:
        """Sent at once, and obeyed in turn. The answer is the file descriptors that the supervisor made."""
        answer: asyncio.Future[list[int]] = self._loop.create_future()
        if not self._orders.is_closing():
            number = self.new_number()
            self._waiting[number] = answer
            self._orders.write(json.dumps({"id": number, "verb": verb, **arguments}).encode() + b"\n")
        elif verb == "kill":
            answer.set_result([])
        else:
            answer.set_exception(AppError(_GONE))
        return answer

    async def close(self) -> None:
        self._orders.close()
        await self._ended.wait()
        if self._process is not None:
            await asyncio.to_thread(self._process.wait)

    def _read(self) -> None:
        try:
            data, descriptors, _, _ = socket.recv_fds(self._answers, 1 << 16, 128)
        except BlockingIOError:
            return
        for descriptor in descriptors:
            os.set_inheritable(descriptor, False)
        self._descriptors += descriptors
        *lines, self._unread = (self._unread + data).split(b"\n")
        for line in lines:
            self._take(json.loads(line))
        if not data:
            self._end()

    def _take(self, message: dict[str, Any]) -> None:
        count = message["descriptors"]
        descriptors, self._descriptors = self._descriptors[:count], self._descriptors[count:]
        if "status" in message:
            self.on_exit.pop(message["process"])(message["status"])
            return
        if "folder" in message:
            self.folder = Path(message["folder"])
        answer = self._waiting.pop(message["id"])
        if answer.cancelled():
            for descriptor in descriptors:
                os.close(descriptor)
        elif "error" in message:
            answer.set_exception(OSError(message["errno"], message["error"]))
        elif len(descriptors) < count:
            answer.set_exception(AppError("faultlab has too many open files. Raise `ulimit -n`."))
        else:
            answer.set_result(descriptors)

    def _end(self) -> None:
        self._loop.remove_reader(self._answers)
        self._answers.close()
        self._orders.close()
        for answer in self._waiting.values():
            if not answer.done():
                answer.set_exception(AppError(_GONE))
        while self.on_exit:
            self.on_exit.popitem()[1](-9)
        self._ended.set()
