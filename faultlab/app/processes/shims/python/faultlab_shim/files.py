"""With no layer, sends Python's reads and writes to the app's copy of the files. See `places`."""

from __future__ import annotations

import builtins
import io
import os
import sys

from . import SETTINGS
from .places import is_own, locate, locate_database, resolve

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_FOLDER = SETTINGS["FOLDER"]
_WRITES = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC
# For each argument: "r" reads it, "w" writes it, and a capital does so without following a link.
_USES = {
    "r": "stat access listdir scandir chdir",
    "R": "lstat readlink",
    "w": "truncate chmod chown utime setxattr removexattr",
    "W": "mkdir rmdir remove unlink mkfifo mknod lchown",
    "WW": "rename replace link",
    "-W": "symlink",
    "o": "open",
}


class _Redirected:
    """Not a function, which would become a method where a class holds it, as in Python 3.9's pathlib."""

    def __init__(self, function: Any, uses: str) -> None:
        self.__wrapped__, self.__name__, self._uses = function, function.__name__, uses
        self.__module__ = "io" if function is io.open else "os"

    def __reduce__(self) -> str:
        return str(self.__name__)

    def __call__(self, *given: Any, **options: Any) -> Any:
        arguments = list(given)
        for index, use in enumerate(self._uses):
            key = ("src", "dst")[index] if len(self._uses) > 1 else "file" if "file" in options else "path"
            if use == "o":
                how = given[1] if len(given) > 1 else options.get("flags", options.get("mode", "r"))
                use = "w" if (how & _WRITES if isinstance(how, int) else set(how) & set("wax+")) else "r"
            follow = use.islower() and options.get("follow_symlinks", True)
            base = options.get(f"{key}_dir_fd", options.get("dir_fd"))
            if use != "-" and index < len(arguments):
                arguments[index] = _moved(arguments[index], use in "wW", follow, base)
            elif use != "-" and key in options:
                options[key] = _moved(options[key], use in "wW", follow, base)
        return self.__wrapped__(*arguments, **options)


def install() -> None:
    for uses, names in _USES.items():
        for name in filter(vars(os).__contains__, names.split()):
            original = getattr(os, name)
            setattr(os, name, _Redirected(original, uses))
            for able in (os.supports_fd, os.supports_dir_fd, os.supports_follow_symlinks, os.supports_effective_ids):
                if original in able:
                    able.add(getattr(os, name))
    vars(builtins)["open"] = vars(io)["open"] = _Redirected(io.open, "o")
    sys.addaudithook(_check_open)


def _check_open(event: str, arguments: Any) -> None:
    """For the ways round the functions above. It is not told the folder that a relative path of os.open is in."""
    if event != "open" or isinstance(path := arguments[0], int) or not arguments[2] & _WRITES:
        return
    if not is_own(resolve(os.fsdecode(path)), _FOLDER):
        raise PermissionError(13, "faultlab does not let the app write outside its copy of the files", path)


def patch(module: Any) -> None:
    if module.__name__ == "socket":
        for name in ("bind", "connect", "connect_ex"):
            setattr(module.socket, name, _with_own_path(getattr(module.socket, name), name == "bind"))
        return
    original = module.connect

    def connect(database: Any, *arguments: Any, **options: Any) -> Any:
        from urllib.parse import quote

        from .guard import sqlite_file

        path = sqlite_file(database)
        if path and (place := locate_database(path, _FOLDER)) != path:
            name = os.fsdecode(database)
            database = f"file:{quote(place)}{''.join(name.partition('?')[1:])}" if name.startswith("file:") else place
        return original(database, *arguments, **options)

    module.connect = connect


def _with_own_path(method: Any, writes: bool) -> Any:
    def with_own_path(self: Any, address: Any) -> Any:
        is_path = isinstance(address, (str, bytes)) and os.fsdecode(address)[:1] != "\0"
        return method(self, _moved(address, writes, not writes, None) if is_path else address)

    return with_own_path


def _moved(given: Any, writes: bool, follow: bool, base: int | None) -> Any:
    if not isinstance(given, (str, bytes, os.PathLike)):
        return given
    path = os.fsdecode(given)
    if base is not None and sys.platform == "linux":
        path = os.path.join(os.readlink(f"/proc/self/fd/{base}"), path)
    elif base is not None:
        # 50 is macOS's F_GETPATH.
        path = os.path.join(os.fsdecode(__import__("fcntl").fcntl(base, 50, bytes(1024)).rstrip(b"\0")), path)
    place = locate(path, _FOLDER, writes, follow)
    return given if place == path else os.fsencode(place) if isinstance(given, bytes) else place
