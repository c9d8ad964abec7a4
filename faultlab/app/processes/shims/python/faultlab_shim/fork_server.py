"""The fork server. It holds imported libraries, and never any of the app's code or state. See `forking`."""

from __future__ import annotations

import ctypes
import gc
import marshal
import os
import signal
import socket
import sys
import threading
from contextlib import suppress

from .forking import MARK, open_descriptors, origin

# Importing these early changes nothing, as it would for one that reads the app's settings or patches others.
_LIBRARIES = {"stripe", "requests", "urllib3", "httpx", "httpcore", "aiohttp", "anyio", "h11", "click", "typer"}
_LIBRARIES |= {"fastapi", "starlette", "pydantic", "uvicorn", "flask", "werkzeug", "jinja2", "waitress"}
_LIBRARIES |= {"sqlalchemy", "psycopg", "psycopg2", "psycopg_pool", "asyncpg", "aiosqlite", "httpx2", "httpcore2"}
_PRELOADED = (_LIBRARIES | sys.stdlib_module_names) - {"this", "antigravity"}
# These must be imported before the libraries that they patch.
_PATCHERS = {"gevent", "eventlet", "ddtrace", "newrelic"}


def launch(place: str) -> bool:
    """False in the caller, once the server listens. True in each child of the server that is to run the command."""
    listener = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
    with listener:
        listener.bind(place)
        listener.listen()
        if parent := os.fork():
            os.waitpid(parent, 0)
            return False
        try:
            # An orphan with no command's mark, so that the supervisor spares it when it kills the app.
            os.setsid()
            if os.fork():
                os._exit(0)
            _serve(listener, _Imports(f"{place}.imports"))
        except BaseException:
            os._exit(1)
    return True


def _serve(listener: socket.socket, imports: _Imports) -> None:
    getenv = ctypes.CDLL(None).getenv
    getenv.restype = ctypes.c_void_p
    # The supervisor reads marks from the environment as the process first got it, so that very memory is changed.
    address, width = getenv(MARK.encode()), len(os.environ[MARK])
    ctypes.memmove(address, b"0" * width, width)
    _take_streams([os.open(os.devnull, os.O_RDWR) for _ in range(3)])
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    while True:
        imports.catch_up()
        caller, _ = listener.accept()
        with caller:
            if os.fork():
                continue
            signal.signal(signal.SIGCHLD, signal.SIG_DFL)
            order, streams, flags, _ = socket.recv_fds(caller, 1 << 18, 3)
            if flags & socket.MSG_TRUNC:
                raise ValueError("the command is too long")
            mark, folder, sys.argv[:], sys.orig_argv[:] = marshal.loads(order)
            # A reset may have made the folder anew.
            os.chdir(folder)
            ctypes.memmove(address, mark.encode(), width)
            os.environ[MARK] = mark
            # Fails if the caller was killed before this process had its mark.
            caller.send(b"started")
            if child := os.fork():
                _report(child, caller)
            os.setsid()
            return _take_streams(streams)


def _take_streams(descriptors: list[int]) -> None:
    for number, descriptor in enumerate(descriptors):
        os.dup2(descriptor, number)
        os.close(descriptor)


def _report(child: int, caller: socket.socket) -> None:
    def end_with_caller() -> None:
        with suppress(OSError):
            caller.recv(1)
            os.kill(child, signal.SIGTERM)

    threading.Thread(target=end_with_caller).start()
    caller.send(b"%d" % os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
    os._exit(0)


class _Imports:
    def __init__(self, file: str) -> None:
        self._file = file
        self._read = 0
        self._origins: dict[str, str] = {}

    def catch_up(self) -> None:
        """Import what the command's runs have imported. Raises if a fork would then differ from a usual start."""
        with open(self._file, "rb") as file:
            file.seek(self._read)
            lines = file.read().rpartition(b"\n")[0].splitlines()
        self._read += sum(len(line) + 1 for line in lines)
        noted = [os.fsdecode(line).split("\t") for line in lines]
        self._origins |= {name: place for name, place in noted if place}
        if _PATCHERS & {name for name, place in self._origins.items() if place != "None"}:
            raise ImportError("the app patches its libraries")
        for name, _ in noted:
            package = name.partition(".")[0]
            if package in _PRELOADED and not name.endswith("__main__"):
                with suppress(ImportError):
                    __import__(name)
        if any(origin(name) != place for name, place in self._origins.items() if noted and name in sys.modules):
            raise ImportError("the app has its own module of a library's name")
        if len(os.listdir("/proc/self/task")) > 1 or open_descriptors() != 4:
            raise ImportError("a library holds a thread or a file")
        gc.freeze()
