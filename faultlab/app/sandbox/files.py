"""The machine's files as one copy of the app sees them, and how they are saved and reset.

Paths here are the app's: absolute, and with "" for the root. Nothing follows a link, which may lead to real files.
"""

import asyncio
import json
import os
import re
import shutil
import stat
import tempfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from faultlab.app.processes.supervisor import Supervisor

Tree = dict[str, Any]
"""The names in a folder that may have changed, each with a tree of its own."""
_ALL = "/"
"""In a tree: anything below may have changed."""
_INSTALLED = {"node_modules", ".git", ".hg", ".faultlab", "__pycache__", ".tox", ".mypy_cache"}
_LARGE = 16_000_000
_TEMP = "/.tmp"


class Files:
    root: str
    """Where faultlab finds the app's `/`."""

    def __init__(self, supervisor: Supervisor, app: Path, database: Path | None) -> None:
        self._supervisor = supervisor
        self._app = os.path.realpath(app)
        self._database = self._app
        if database and not database.is_relative_to(supervisor.folder):
            self._database = os.path.realpath(database)
        temporary = [tempfile.gettempdir(), "/tmp", "/var/tmp", os.environ.get("XDG_RUNTIME_DIR", "/tmp")]
        self._written = [self._app, self._database, *map(os.path.realpath, [os.path.expanduser("~"), *temporary])]

    async def renew(self) -> None:
        """Start again from the real files."""
        raise NotImplementedError

    def place(self, path: Path) -> Path:
        """The name under which the app's commands find a real path."""
        return path

    def _touched(self) -> Tree:
        return {_ALL: {}}

    def _link_for(self, path: str, real: os.stat_result) -> str | None:
        """Where the entry leads, if it begins as a link."""
        return os.readlink(path) if stat.S_ISLNK(real.st_mode) else None

    def _is_as_real(self, path: str, seen: os.stat_result, real: os.stat_result) -> bool:
        if stat.S_ISLNK(seen.st_mode):
            return os.readlink(self.root + path) in (path, self._link_for(path, real))
        return _is_same(seen, real)

    def _names(self, path: str, tree: Tree, *more: str) -> Iterator[tuple[str, Tree]]:
        names = {*tree, *(name for it in more for name in _listed(it))} - {_ALL}
        if _ALL in tree:
            names.update(_listed(self.root + path), _listed(path or "/"))
        for name in names:
            if f"{path}/{name}" != str(self._supervisor.folder):
                yield f"{path}/{name}", tree if _ALL in tree else tree.get(name, {})

    def save(self, snapshot: Path) -> None:
        """Puts what differs from the real files in `files`, and lists what was removed in `removed.json`."""
        kept, removed = f"{snapshot}/files", []

        def visit(folder: str, tree: Tree, is_real: bool) -> None:
            for path, below in self._names(folder, tree):
                seen, real = _status(self.root + path), _status(path) if is_real else None
                if seen is None:
                    if real:
                        os.makedirs(kept + folder, exist_ok=True)
                        removed.append(path)
                elif _is_folder(seen):
                    if not _is_folder(real):
                        os.makedirs(kept + path)
                    visit(path, below, _is_folder(real))
                elif not (real and self._is_as_real(path, seen, real)):
                    os.makedirs(kept + folder, exist_ok=True)
                    _copy(self.root + path, kept + path, seen)

        visit("", self._touched(), True)
        (snapshot / "removed.json").write_text(json.dumps(sorted(removed)))

    def restore(self, snapshot: Path | None) -> None:
        """Undoes changes in place, so the mounts and a fork server last. Only what differs is written."""
        kept, touched = f"{snapshot}/files", self._touched()
        removed = set(json.loads((snapshot / "removed.json").read_text())) if snapshot else set()
        for path in removed:
            _branch(touched, path)

        def visit(folder: str, tree: Tree, is_real: bool, is_kept: bool, is_linked: bool) -> None:
            for path, below in self._names(folder, tree, *[kept + folder] * is_kept):
                target, own = self.root + path, _status(kept + path) if is_kept else None
                seen, real = _status(target), _status(path) if is_real and path not in removed else None
                link = real and (path if is_linked and not stat.S_ISLNK(real.st_mode) else self._link_for(path, real))
                if (wanted := own or real) is None:
                    _remove(target, seen)
                elif link and not own:
                    if not (seen and stat.S_ISLNK(seen.st_mode) and os.readlink(target) == link):
                        _remove(target, seen)
                        os.symlink(link, target)
                elif _is_folder(wanted):
                    if not _is_folder(seen):
                        _remove(target, seen)
                        os.mkdir(target, wanted.st_mode | 0o700)
                        below = {_ALL: {}}
                    elif seen and ~seen.st_mode & 0o700:
                        with suppress(PermissionError):
                            os.chmod(target, wanted.st_mode | 0o700)
                    visit(path, below, _is_folder(real), own is not None, link == path)
                elif not (seen and _is_same(seen, wanted)):
                    _remove(target, seen)
                    # What the user cannot read, or has removed meanwhile, the app would not have had either.
                    with suppress(PermissionError, FileNotFoundError):
                        _copy(kept + path if own else path, target, wanted)

        visit("", touched, True, snapshot is not None, False)


class Layer(Files):
    """Overlays in a mount namespace. See `mounts`."""

    _descriptors: tuple[int, ...] = ()

    def __init__(
        self, supervisor: Supervisor, app: Path, database: Path | None, covers: Callable[[], dict[str, str]]
    ) -> None:
        """`covers` gives the files that the app is shown others in place of."""
        super().__init__(supervisor, app, database)
        self._covers = covers

    async def renew(self) -> None:
        """Raises OSError if the system refuses, or the result fails its test."""
        with open("/proc/net/unix", errors="surrogateescape") as table:
            sockets = [os.path.realpath(line[line.index(" /") + 1 : -1]) for line in table if " /" in line]
        seeds = [*self._written, *self._foreign()]
        view = {"app": self._app, "seeds": seeds, "sockets": sockets, "covers": await asyncio.to_thread(self._covers)}
        root, layers = await self._supervisor.order("make_view", **view)
        self.close()
        self._descriptors = (root, layers)
        self.root, self._layers = f"/proc/self/fd/{root}", Path(f"/proc/self/fd/{layers}")
        self._mounts: list[str] = json.loads((self._layers / "layers.json").read_text())

    def close(self) -> None:
        for descriptor in self._descriptors:
            os.close(descriptor)
        self._descriptors = ()

    def _foreign(self) -> Iterator[str]:
        """What the user may write in the app's folder, though another user or group owns it."""
        me = os.geteuid(), os.getegid()
        for parent, folders, files in os.walk(self._app) if me[0] else ():
            for path in (f"{parent}/{name}" for name in folders + files):
                status = _status(path)
                foreign = status and (status.st_uid, status.st_gid) != me and not stat.S_ISLNK(status.st_mode)
                if foreign and os.access(path, os.W_OK):
                    yield path
            folders[:] = [name for name in folders if not _is_installed(f"{parent}/{name}")]

    def _touched(self) -> Tree:
        def note(upper: str, tree: Tree) -> None:
            try:
                if "user.overlay.opaque" in os.listxattr(upper):
                    raise PermissionError
                with os.scandir(upper) as entries:
                    for entry in entries:
                        below = tree.setdefault(entry.name, {})
                        if entry.is_dir(follow_symlinks=False):
                            note(entry.path, below)
            except PermissionError:
                tree[_ALL] = {}

        touched: Tree = {}
        for number, path in enumerate(self._mounts):
            if os.listdir(upper := f"{self._layers}/{number}/upper"):
                note(upper, _branch(touched, path))
        return touched


class Copy(Files):
    """A folder that mirrors `/`. The app's folder is copied there, and the rest is links to the originals.

    The shims turn such a link into a copy before anything is written through it. See their `places`.
    """

    def __init__(self, supervisor: Supervisor, app: Path, database: Path | None) -> None:
        super().__init__(supervisor, app, database)
        self.root = f"{supervisor.folder}/root"
        self._opened = {str(it) for path in map(Path, self._written[:3]) for it in (path, *path.parents)}
        self._opened |= {self._database + part for part in ("-wal", "-shm", "-journal")}

    async def renew(self) -> None:
        os.makedirs(self.root, exist_ok=True)
        await asyncio.to_thread(self.restore, None)

    def restore(self, snapshot: Path | None) -> None:
        super().restore(snapshot)
        os.makedirs(self.root + _TEMP, exist_ok=True)

    def place(self, path: Path) -> Path:
        return Path(self.root + os.path.realpath(path))

    @property
    def variables(self) -> dict[str, str]:
        """Native code and the shell go by these too."""
        return {"HOME": self.root + self._written[2], "TMPDIR": self.root + _TEMP, "PWD": self.root + self._app}

    def _link_for(self, path: str, real: os.stat_result) -> str | None:
        if stat.S_ISLNK(real.st_mode):
            # Relative, so that it stays in the copy.
            folder, target = os.path.dirname(path), os.readlink(path)
            return os.path.relpath(target, folder) if os.path.isabs(target) else target
        if path in self._opened:
            return None
        if not path.startswith(self._app + "/") or (_is_folder(real) and _is_installed(path)):
            return path
        is_large = real.st_size > _LARGE and not re.search(r"\.(db|sqlite3?)\b", path)
        return path if is_large or not (_is_folder(real) or stat.S_ISREG(real.st_mode)) else None


def _is_installed(path: str) -> bool:
    return os.path.basename(path) in _INSTALLED or os.path.exists(f"{path}/pyvenv.cfg")


def _branch(tree: Tree, path: str) -> Tree:
    for name in filter(None, path.split("/")):
        tree = tree.setdefault(name, {})
    return tree


def _status(path: str) -> os.stat_result | None:
    """Sockets, pipes and devices hold no state, but are in the way like any file."""
    try:
        return os.lstat(path)
    except OSError:
        return None


def _listed(path: str) -> list[str]:
    try:
        return os.listdir(path)
    except OSError:
        return []


def _is_folder(status: os.stat_result | None) -> bool:
    return status is not None and stat.S_ISDIR(status.st_mode)


def _is_same(one: os.stat_result, other: os.stat_result) -> bool:
    return (one.st_mode, one.st_size, one.st_mtime_ns) == (other.st_mode, other.st_size, other.st_mtime_ns)


def _copy(source: str, target: str, status: os.stat_result) -> None:
    if stat.S_ISLNK(status.st_mode):
        os.symlink(os.readlink(source), target)
    elif stat.S_ISREG(status.st_mode):
        shutil.copyfile(source, target)
        os.chmod(target, status.st_mode)
    else:
        return
    os.utime(target, ns=(status.st_atime_ns, status.st_mtime_ns), follow_symlinks=False)


def _remove(path: str, status: os.stat_result | None) -> None:
    if _is_folder(status):
        with suppress(PermissionError):
            os.chmod(path, 0o700)
        for name in os.listdir(path):
            _remove(f"{path}/{name}", _status(f"{path}/{name}"))
        os.rmdir(path)
    elif status:
        os.unlink(path)
