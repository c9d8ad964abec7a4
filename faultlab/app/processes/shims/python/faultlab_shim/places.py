"""With no layer, finds the place in the app's copy of the files that stands for a real path.

The copy mirrors `/`. An entry that nothing has written is a link to its original, and becomes a copy when something
is about to. places.cjs does the same for Node.
"""

from __future__ import annotations

import os
import posix
import stat
from _io import open as _open

_DEVICES = ("/dev/", "/proc/", "/sys/")


def resolve(path: str, follow: bool = True) -> str:
    """As os.path.realpath, which would call the functions that are redirected."""
    done, names, links = "", (path if path[:1] == "/" else f"{os.getcwd()}/{path}").split("/")[::-1], 0
    while names:
        name = names.pop()
        if name == "..":
            done = done.rpartition("/")[0]
        elif name not in ("", "."):
            is_followed = (names or follow) and links < 40 and not _is_device(f"{done}/{name}")
            link = _link(f"{done}/{name}") if is_followed else None
            if link is None:
                done += f"/{name}"
            else:
                done, links = "" if link[0] == "/" else done, links + 1
                names += link.split("/")[::-1]
    return done


def is_own(real: str, folder: str) -> bool:
    return f"{real}/".startswith(f"{folder}/") or _is_device(real)


def locate(path: str, folder: str, writes: bool, follow: bool = True) -> str:
    """`folder` is the supervisor's, which holds the copy."""
    real, done = resolve(path, follow), ""
    if not path or is_own(real, folder):
        return path
    for name in real.split("/")[1:]:
        done += f"/{name}"
        if _link(f"{folder}/root{done}") == done:
            if not writes:
                return path
            _detach(done, f"{folder}/root{done}")
    place = f"{folder}/root{real}"
    # A link that the app made may lead out again.
    return locate(place, folder, writes, follow) if resolve(place, follow) not in (place, real) else place


def locate_database(path: str, folder: str) -> str:
    for part in ("-wal", "-shm", "-journal"):
        locate(resolve(path) + part, folder, True)
    return locate(path, folder, True)


def _is_device(path: str) -> bool:
    return path.startswith(_DEVICES) and not f"{path}/".startswith("/dev/shm/")


def _link(path: str) -> str | None:
    try:
        return posix.readlink(path)
    except (OSError, ValueError):
        return None


def _detach(real: str, place: str) -> None:
    """Made aside and moved in, since another process may be doing the same."""
    status, draft = posix.lstat(real), f"{place}.{os.urandom(4).hex()}"
    if stat.S_ISDIR(status.st_mode):
        names = posix.listdir(real)
        posix.mkdir(draft)
        for name in names:
            posix.symlink(f"{real}/{name}", f"{draft}/{name}")
    elif stat.S_ISREG(status.st_mode):
        with _open(real, "rb") as source, _open(draft, "wb") as target:
            while block := source.read(1 << 20):
                target.write(block)
        posix.chmod(draft, status.st_mode)
        posix.utime(draft, ns=(status.st_atime_ns, status.st_mtime_ns))
    elif stat.S_ISLNK(status.st_mode):
        posix.symlink(posix.readlink(real), draft)
    else:
        return
    try:
        if _link(place) == real:
            posix.unlink(place)
            posix.rename(draft, place)
            return
    except OSError:
        pass
    __import__("shutil").rmtree(draft) if stat.S_ISDIR(status.st_mode) else posix.unlink(draft)
