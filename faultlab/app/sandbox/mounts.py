"""Makes a mount namespace that shows the machine's files, and keeps every write in a layer. The supervisor runs it.

A socket seen through an overlay is another inode, so the user's Unix sockets refuse connections in there.
"""

import ctypes
import errno
import json
import os
import re
import shutil
import socket
import stat
from contextlib import suppress

CLONE_NEWNS = 0x20000
READ_ONLY, REMOUNT, BIND, RECURSIVE, PRIVATE, DETACH = 1, 32, 4096, 16384, 1 << 18, 2
_DEVICES = ("null", "zero", "full", "random", "urandom", "tty", "fd", "stdin", "stdout", "stderr", "shm")
_LARGE = 16_000_000
_libc = ctypes.CDLL(None, use_errno=True)


def call(function: str, *arguments: str | int) -> None:
    if getattr(_libc, function)(*(os.fsencode(it) if isinstance(it, str) else it for it in arguments)) != 0:
        raise OSError(ctypes.get_errno(), f"{function}: {os.strerror(ctypes.get_errno())}")


def make_view(folder: str, app: str, seeds: list[str], sockets: list[str], covers: dict[str, str]) -> list[int]:
    """Descriptors of the namespace, its root, and the folder of its layers. The caller stays outside.

    `covers` names files, each with the file to show in its place.
    """
    call("unshare", CLONE_NEWNS)
    with open("/proc/self/ns/mnt") as outside:

        def attempt(in_memory: bool) -> list[int]:
            try:
                call("unshare", CLONE_NEWNS)
                return _View(folder, app, in_memory).enter(seeds, sockets, covers)
            finally:
                call("setns", outside.fileno(), CLONE_NEWNS)

        try:
            return attempt(in_memory=False)
        except OSError:
            # Not every file system can hold a layer. A container's own cannot.
            return attempt(in_memory=True)


class _View:
    def __init__(self, folder: str, app: str, in_memory: bool) -> None:
        with open("/proc/self/mountinfo", errors="surrogateescape") as table:
            rows = [(line.split(" ")[4], line.partition(" - ")[2].split()[0]) for line in table]
        self.kinds = {re.sub(r"\\(\d{3})", lambda code: chr(int(code[1], 8)), path): kind for path, kind in rows}
        self.folder, self.app = folder, app
        self.work = f"{folder}/view-{os.urandom(4).hex()}"
        self.frame, self.root = f"{self.work}/frame", f"{self.work}/root"
        self.layers: list[str] = []
        self.fixed: list[str] = []
        os.mkdir(self.work)
        call("mount", "none", "/", "", RECURSIVE | PRIVATE, "")
        if in_memory:
            call("mount", "tmpfs", self.work, "tmpfs", 0, "mode=700")
        os.chdir(self.work)
        os.mkdir(self.root)
        os.mkdir(self.frame)
        call("mount", "tmpfs", self.frame, "tmpfs", 0, "mode=755")

    def enter(self, seeds: list[str], sockets: list[str], covers: dict[str, str]) -> list[int]:
        probe = f"{self.work}-probe"
        os.makedirs(f"{probe}/folder/inner")
        self.plan("/")
        for number, path in enumerate(self.layers):
            try:
                self.overlay(number, path, [*seeds, probe])
            except OSError:
                if path == "/":
                    raise
                self.fixed.append(path)
        for path in self.fixed:
            self.show_read_only(path, sockets)
        self.test(probe)
        for path in ("/proc", "/sys", self.folder, *(f"/dev/{name}" for name in _DEVICES[:6])):
            if os.path.exists(path):
                call("mount", path, self.root + path, "", BIND | (0 if path == self.folder else RECURSIVE), "")
        with suppress(OSError):
            os.symlink("pts/ptmx", f"{self.root}/dev/ptmx")
            call("mount", "devpts", f"{self.root}/dev/pts", "devpts", 0, "newinstance,ptmxmode=666")
        with open("layers.json", "w") as file:
            json.dump(self.layers, file)
        descriptors = [os.open(path, os.O_RDONLY) for path in ("/proc/self/ns/mnt", self.root, self.work)]
        # Not chroot, under which the app could make no namespace of its own, as Chromium does.
        os.chdir(self.root)
        call("pivot_root", ".", ".")
        call("umount2", ".", DETACH)
        # Only now, so that a link such as /etc/resolv.conf is followed within the view.
        for path, source in covers.items():
            with suppress(OSError):
                call("mount", source, path, "", BIND, "")
                call("mount", "none", path, "", REMOUNT | BIND | READ_ONLY | _fixed_flags(path), "")
        return descriptors

    def plan(self, path: str) -> None:
        """A folder with mounts below it cannot be overlaid whole, so it is rebuilt in the frame, entry by entry."""
        status, place, inside = os.lstat(path), self.frame + path, path.rstrip("/") + "/"
        if stat.S_ISLNK(status.st_mode):
            os.symlink(os.readlink(path), place)
        elif stat.S_ISDIR(status.st_mode):
            os.makedirs(place, exist_ok=True)
            _own_like(place, status)
            if path in ("/proc", "/sys") or self.kinds.get(path) == "autofs" or not os.access(path, os.X_OK):
                return
            below = {it[len(inside) :].split("/")[0] for it in self.kinds if it.startswith(inside) and it != path}
            if path == "/" or not (below or path == "/dev"):
                self.layers.append(path)
            if path == "/dev":
                os.mkdir(f"{place}/pts")
                below = set(_DEVICES)
            elif below or path == "/":
                below |= {it[len(inside) :].split("/")[0] for it in (self.app, self.folder) if it.startswith(inside)}
                with suppress(PermissionError):
                    below.update(os.listdir(path))
            for name in sorted(below):
                with suppress(OSError):
                    self.plan(inside + name)
        elif stat.S_ISREG(status.st_mode) and os.access(path, os.W_OK) and self.is_worth_copying(path, status):
            shutil.copy2(path, place)
        elif stat.S_ISREG(status.st_mode) or stat.S_ISCHR(status.st_mode):
            os.close(os.open(place, os.O_CREAT))
            self.fixed += [path] if stat.S_ISREG(status.st_mode) else []

    def is_worth_copying(self, path: str, status: os.stat_result) -> bool:
        return status.st_size < _LARGE or path.startswith(self.app + "/")

    def overlay(self, number: int, path: str, seeds: list[str]) -> None:
        os.makedirs(f"{number}/work")
        os.mkdir(upper := f"{number}/upper")
        _own_like(upper, os.stat(path))
        # The kernel cannot copy up what belongs to an owner or group that the namespace does not map.
        for seed in seeds if path != "/" else ():
            parts = seed[len(path) + 1 :].split("/") if seed.startswith(path + "/") else []
            for end in ("/".join(parts[: count + 1]) for count in range(len(parts))):
                with suppress(OSError):
                    if os.path.isdir(f"{path}/{end}"):
                        os.mkdir(f"{upper}/{end}")
                        _own_like(f"{upper}/{end}", os.stat(f"{path}/{end}"))
                    else:
                        shutil.copy2(f"{path}/{end}", f"{upper}/{end}")
        # By descriptor, because a comma or a colon in a name would be read as a separator.
        lower = os.open(self.frame if path == "/" else path, os.O_PATH)
        try:
            options = f"lowerdir=/proc/self/fd/{lower},upperdir={upper},workdir={number}/work,userxattr,volatile"
            call("mount", "overlay", self.root + path, "overlay", 0, options)
        finally:
            os.close(lower)

    def show_read_only(self, path: str, sockets: list[str]) -> None:
        try:
            kept = _fixed_flags(path)
            call("mount", path, self.root + path, "", BIND, "")
        except OSError:
            return
        call("mount", "none", self.root + path, "", REMOUNT | BIND | READ_ONLY | kept, "")
        for name in sockets:
            if name.startswith(path + "/") and os.path.exists(name):
                call("mount", os.devnull, self.root + name, "", BIND, "")

    def test(self, probe: str) -> None:
        """Some systems let all of this be mounted, and then do not behave."""
        with socket.socket(socket.AF_UNIX) as server, socket.socket(socket.AF_UNIX) as client:
            os.chdir(probe)
            server.bind("socket")
            server.listen()
            os.chdir(self.root + probe)
            reached = client.connect_ex("socket") == 0
        shutil.rmtree("folder")
        os.mkdir("folder")
        leaks = reached or os.listdir("folder") or not os.path.isdir(f"{probe}/folder/inner")
        os.chdir(self.work)
        if leaks or os.statvfs(self.root + self.app).f_flag & os.ST_RDONLY:
            raise OSError(errno.ENOTSUP, "an overlay of the app's folder failed its test")


def _fixed_flags(path: str) -> int:
    """A namespace may not lift these, so a remount must repeat them."""
    return os.statvfs(path).f_flag & (os.ST_NOSUID | os.ST_NODEV | os.ST_NOEXEC)


def _own_like(path: str, status: os.stat_result) -> None:
    os.chmod(path, stat.S_IMODE(status.st_mode) | 0o700)
    with suppress(OSError):
        os.chown(path, status.st_uid, status.st_gid)
