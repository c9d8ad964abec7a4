"""The supervisor: a process that owns an app's namespace, processes and temporary folder.

It takes orders as lines of JSON on one socket and answers on another, which can carry file descriptors.
When the orders end, however faultlab died, it kills everything that it started and removes the folder.
It runs as a script, on the standard library alone, so that it starts fast and stays small.
"""

import ctypes
import fcntl
import json
import os
import runpy
import select
import shutil
import signal
import socket
import struct
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

CLONE_NEWUSER, CLONE_NEWNET, CLONE_NEWNS = 0x10000000, 0x40000000, 0x20000
PR_SET_CHILD_SUBREAPER = 36
SIOCSIFFLAGS, SIOCSIFADDR, IFF_UP = 0x8914, 0x8916, 1
MARK = "FAULTLAB_PROCESS"
PATIENCE = 10


def enter_namespace() -> None:
    libc = ctypes.CDLL(None, use_errno=True)
    user, group = os.geteuid(), os.getegid()
    # Root needs no user namespace, and inside one would lose its access to other users' files.
    if libc.unshare(CLONE_NEWNET) != 0:
        if libc.unshare(CLONE_NEWUSER | CLONE_NEWNET) != 0:
            raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
        maps = {"setgroups": "deny", "uid_map": f"{user} {user} 1", "gid_map": f"{group} {group} 1"}
        for name, text in maps.items():
            with open(f"/proc/self/{name}", "w") as file:
                file.write(text)
    with socket.socket() as sock:
        fcntl.ioctl(sock, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))
        # With only 127.0.0.1 and ::1, glibc takes the machine to be offline, and fails some look-ups unasked.
        with suppress(OSError), socket.socket(socket.AF_INET6) as sock6:
            fcntl.ioctl(sock6, SIOCSIFADDR, struct.pack("16sIi", socket.inet_pton(sock6.family, "fd00::1"), 128, 1))
        with suppress(OSError):
            fcntl.ioctl(sock, SIOCSIFADDR, struct.pack("16sH2x4s16x", b"lo:1", sock.family, bytes([127, 1, 0, 0])))


def children_by_parent() -> dict[int, list[int]]:
    children: dict[int, list[int]] = {}
    for name in os.listdir("/proc"):
        if name.isdigit():
            with suppress(OSError, IndexError), open(f"/proc/{name}/stat", "rb") as file:
                children.setdefault(int(file.read().rpartition(b")")[2].split()[1]), []).append(int(name))
    return children


def mark_of(pid: int) -> int | None:
    with suppress(OSError, ValueError), open(f"/proc/{pid}/environ", "rb") as file:
        return int(file.read().partition(f"{MARK}=".encode())[2].partition(b"\0")[0])
    return None


def send_signal(target: int, number: int) -> bool:
    """Whether the process, or with a negative number the group, still exists."""
    try:
        os.kill(target, number)
    except OSError:
        return False
    return True


def load(name: str) -> dict[str, Any]:
    return runpy.run_path(os.path.join(os.path.dirname(__file__), "..", "sandbox", f"{name}.py"))


class Supervisor:
    def __init__(self, answers: socket.socket, adopts: bool) -> None:
        """`adopts`: orphans become its children, and /proc shows them."""
        self.find_family = None if adopts else load("descendants")["family"]
        self.answers = answers
        # Unix sockets live in this folder, and their paths may have only about 100 bytes.
        parent = None if len(tempfile.gettempdir()) < 24 else "/tmp"
        self.folder = os.path.realpath(tempfile.mkdtemp(prefix="faultlab-", dir=parent))
        self.running: dict[int, tuple[int, subprocess.Popen[bytes]]] = {}
        self.groups: dict[int, int] = {}
        self.stop_signals: dict[int, int] = {}
        self.view: int | None = None
        self.start: Callable[..., subprocess.Popen[bytes]] = subprocess.Popen

    def serve(self, orders: socket.socket) -> None:
        wake, waker = os.pipe()
        os.set_blocking(waker, False)
        signal.set_wakeup_fd(waker, warn_on_full_buffer=False)
        endings = {signal.SIGTERM, signal.SIGHUP, signal.SIGINT}
        for number in (signal.SIGCHLD, *endings):
            signal.signal(number, lambda *_: None)
        self.answer({"id": 0, "folder": self.folder})
        unread = b""
        while True:
            ready = select.select([orders.fileno(), wake], [], [])[0]
            if wake in ready and endings.intersection(os.read(wake, 4096)):
                return
            self.reap()
            if orders.fileno() in ready:
                if not (data := orders.recv(1 << 16)):
                    return
                *lines, unread = (unread + data).split(b"\n")
                for line in lines:
                    self.obey(**json.loads(line))

    def obey(self, id: int, verb: str, **arguments: Any) -> None:
        try:
            descriptors = getattr(self, verb)(**arguments)
        except (OSError, ValueError, subprocess.SubprocessError) as error:
            self.answer({"id": id, "error": str(error), "errno": getattr(error, "errno", None)})
            return
        self.answer({"id": id}, descriptors)
        for descriptor in descriptors:
            os.close(descriptor)

    def answer(self, message: dict[str, Any], descriptors: Sequence[int] = ()) -> None:
        line = json.dumps({**message, "descriptors": len(descriptors)}).encode() + b"\n"
        # With faultlab gone nobody listens, and the cleaning up must go on.
        with suppress(OSError):
            sent = socket.send_fds(self.answers, [line], descriptors) if descriptors else 0
            self.answers.sendall(line[sent:])

    def sockets(self, count: int, kind: Sequence[int] = ()) -> list[int]:
        """A socket belongs for good to the namespace in which it was made."""
        return [socket.socket(*kind).detach() for _ in range(count)]

    def make_view(self, **arguments: Any) -> list[int]:
        """Commands that start from now on see the files through a new layer."""
        self.view, *descriptors = load("mounts")["make_view"](self.folder, **arguments)
        return list(descriptors)

    def restrict(self, **arguments: Any) -> list[int]:
        self.start = load("restrictions")["restricted_popen"](self.folder, **arguments)
        return []

    def popen(self, argv: list[str], cwd: str, **options: Any) -> subprocess.Popen[bytes]:
        def enter() -> None:
            if ctypes.CDLL(None).setns(self.view, CLONE_NEWNS) != 0:
                os._exit(126)
            os.chdir(cwd)

        if self.view is not None:
            return subprocess.Popen(argv, preexec_fn=enter, **options)
        return self.start(argv, cwd=cwd, **options)

    def spawn(
        self, process: int, argv: list[str], env: dict[str, str], stop_signal: int | None, **options: Any
    ) -> list[int]:
        (stdout, stdout_end), (stderr, stderr_end) = os.pipe(), os.pipe()
        try:
            child = self.popen(
                argv,
                # Of one width, so that a fork server can overwrite it.
                env={**env, MARK: f"{process:012}", "FAULTLAB_SUPERVISOR": self.folder},
                stdin=subprocess.DEVNULL,
                stdout=stdout_end,
                stderr=stderr_end,
                start_new_session=True,
                **options,
            )
        except BaseException:
            os.close(stdout)
            os.close(stderr)
            raise
        finally:
            os.close(stdout_end)
            os.close(stderr_end)
        self.running[child.pid] = process, child
        self.groups[process] = child.pid
        if stop_signal:
            self.stop_signals[child.pid] = stop_signal
        return [stdout, stderr]

    def kill(self, processes: list[int] | None) -> list[int]:
        """Kill these commands, or all, with what they started, and wait until nothing is left of them."""
        deadline = time.monotonic() + PATIENCE
        while (targets := self.targets(processes)) and time.monotonic() < deadline:
            moment = min(deadline, time.monotonic() + 0.2)
            while targets and time.monotonic() < moment:
                targets = [target for target in targets if send_signal(target, signal.SIGKILL)]
                time.sleep(0.001)
                self.reap()
        return []

    def targets(self, processes: list[int] | None) -> list[int]:
        """Process groups, and descendants that left them. Orphans and a fork server's children carry their mark."""
        groups = [pid for process, pid in self.groups.items() if processes is None or process in processes]
        children, mark = self.relations()
        family, others = [], children.pop(os.getpid(), [])
        for pid in others:
            if processes is None or pid in groups or mark(pid) in processes:
                family.append(pid)
            else:
                others.extend(children.pop(pid, ()))
        for pid in family:
            family.extend(children.pop(pid, ()))
        return [-pid for pid in groups] + family

    def relations(self) -> tuple[dict[int, list[int]], Callable[[int], int | None]]:
        """Children by parent, and how to read a process's mark."""
        if self.find_family is None:
            return children_by_parent(), mark_of
        children: dict[int, list[int]] = {}
        marks = {}
        for pid, (parent, variables) in self.find_family(os.getpid(), self.folder).items():
            children.setdefault(parent, []).append(pid)
            marks[pid] = int(variables[MARK]) if variables.get(MARK, "").isdigit() else None
        return children, marks.get

    def reap(self) -> None:
        with suppress(ChildProcessError):
            while (ended := os.waitpid(-1, os.WNOHANG))[0]:
                if ended[0] in self.running:
                    process, child = self.running.pop(ended[0])
                    child.returncode = os.waitstatus_to_exitcode(ended[1])
                    self.answer({"process": process, "status": child.returncode})
        # An empty group's number may be given to a stranger.
        self.groups = {
            process: pid for process, pid in self.groups.items() if pid in self.running or send_signal(-pid, 0)
        }

    def clean_up(self) -> None:
        for pid in self.stop_signals.keys() & self.running.keys():
            send_signal(pid, self.stop_signals[pid])
        deadline = time.monotonic() + 3
        while self.stop_signals.keys() & self.running.keys() and time.monotonic() < deadline:
            time.sleep(0.005)
            self.reap()
        self.kill(None)
        for parent, folders, _ in os.walk(self.folder):
            for path in (os.path.join(parent, name) for name in folders):
                if not os.path.islink(path):
                    with suppress(OSError):
                        os.chmod(path, 0o700)
        shutil.rmtree(self.folder, ignore_errors=True)


def main() -> None:
    # Duplicates get low numbers, and select takes no others.
    orders, answers = (socket.socket(fileno=os.dup(int(number))) for number in sys.argv[1:3])
    if sys.argv[3] == "isolate":
        try:
            enter_namespace()
        except OSError as error:
            # A namespace that is half made cannot be left, so faultlab starts another supervisor.
            refusal = {"id": 0, "error": error.strerror, "errno": error.errno, "descriptors": 0}
            answers.sendall(json.dumps(refusal).encode() + b"\n")
            return
    # Where psutil is, for a system that has no subreapers.
    sys.path += sys.argv[4:]
    adopts = sys.platform == "linux" and ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) == 0
    supervisor = Supervisor(answers, adopts)
    try:
        supervisor.serve(orders)
    finally:
        supervisor.clean_up()


if __name__ == "__main__":
    main()
