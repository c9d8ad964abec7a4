"""Starts a command that has run before from a fork server, which has its libraries imported already.

All of this happens before Python turns to the command's own code. The first run only notes its imports. A later one
hands its output and arguments to the server, whose child goes on in its place, and waits to end as that child ends.
Whenever anything is amiss, the command starts in the usual way.
"""

from __future__ import annotations

import _socket
import marshal
import os
import sys
from _blake2 import blake2b
from _frozen_importlib_external import PathFinder

from . import SETTINGS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

MARK = "FAULTLAB_PROCESS"
_MOST_SERVERS = 6


def start() -> None:
    """Returns in the process that is to run the command."""
    try:
        if not _is_plain_command():
            return
        place = _place()
        # What the same command imported in another copy of the app. Taken once, so that it starts one server at most.
        lent = f"{place.rpartition('-')[0]}.lent"
        if os.path.exists(lent):
            os.replace(lent, f"{place}.imports")
        if os.path.exists(f"{place}.imports"):
            _hand_over(place)
        sys.meta_path.insert(0, _Recorder(f"{place}.imports"))
    except OSError:
        return


def origin(name: str) -> str:
    spec = PathFinder.find_spec(name)
    return str(spec and spec.origin)


def open_descriptors() -> int:
    return len(os.listdir("/proc/self/fd")) - 1


def _is_plain_command() -> bool:
    """One that the supervisor's shell started, so that no parent has set it up in ways that a fork would lose."""
    leader = os.getsid(0)
    if leader not in (os.getpid(), os.getppid()) or sys.argv[0] in ("", "-", "-c") or open_descriptors() != 3:
        return False
    with open(f"/proc/{leader}/stat", "rb") as file:
        name, _, rest = file.read().partition(b"(")[2].rpartition(b")")
    return rest.split()[1].decode() == SETTINGS["FORK"] and (leader == os.getpid() or name == b"sh")


def _place() -> str:
    """Commands share a server if they differ only in the arguments to their script or module."""
    command = sys.orig_argv[: len(sys.orig_argv) - len(sys.argv) + 1]
    env = sorted(item for item in os.environ.items() if item[0] != MARK)
    return os.path.join(SETTINGS["FOLDER"], "forks", f"{_digest(sys.executable, command, os.getcwd())}-{_digest(env)}")


def _digest(*parts: object) -> str:
    return blake2b(ascii(parts).encode(), digest_size=4).hexdigest()


def _hand_over(place: str) -> None:
    if not os.path.exists(place):
        if sum("." not in name for name in os.listdir(os.path.dirname(place))) >= _MOST_SERVERS:
            return
        from . import fork_server

        if fork_server.launch(place):
            return
    server = _socket.socket(_socket.AF_UNIX, _socket.SOCK_SEQPACKET)
    try:
        server.connect(place)
        streams = b"".join(number.to_bytes(4, sys.byteorder) for number in range(3))
        order = marshal.dumps([os.environ[MARK], os.getcwd(), sys.argv, sys.orig_argv])
        server.sendmsg([order], [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, streams)])
        if server.recv(16):
            _end_like(server)
    finally:
        server.close()


def _end_like(server: _socket.socket) -> None:
    status = -9
    try:
        status = int(server.recv(16) or status)
    finally:
        if status < 0:
            if status != -9:
                sys.modules["_signal"].signal(-status, sys.modules["_signal"].SIG_DFL)
            os.kill(os.getpid(), -status)
        os._exit(status)


class _Recorder:
    """Notes each import, and where each top-level name leads for this app."""

    def __init__(self, file: str) -> None:
        self._file = file
        self._noted: set[str] = set()

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> None:
        if name not in self._noted:
            self._noted.add(name)
            try:
                descriptor = os.open(self._file, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
                os.write(descriptor, os.fsencode(f"{name}\t{origin(name) if path is None else ''}\n"))
                os.close(descriptor)
            except (OSError, ValueError):
                return
