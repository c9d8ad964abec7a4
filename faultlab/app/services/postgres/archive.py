"""A stopped server's data folder as one zip file, from which only the files that have changed are put back."""

import os
import shutil
import stat
from collections.abc import Iterator
from pathlib import Path
from typing import IO
from zipfile import ZipFile, ZipInfo

_OF_ONE_START = ("postmaster.pid", "postmaster.opts")


def pack(folder: Path, target: Path | IO[bytes], compression: int) -> None:
    with ZipFile(target, "w", compression, compresslevel=1, strict_timestamps=False) as archive:
        for name, status in _walk(str(folder.parent), folder.name):
            # The app is the server's superuser, so a link could lead to a file that only faultlab may read.
            is_plain = stat.S_ISREG(status.st_mode) or stat.S_ISDIR(status.st_mode)
            if is_plain and os.path.basename(name) not in _OF_ONE_START:
                archive.write(folder.parent / name, name)
                os.utime(folder.parent / name, (0, _stamp(archive.infolist()[-1])))


def unpack(archive: ZipFile, folder: Path) -> None:
    """Make the folder hold just what the archive does. New files get the owner of the folder's parent."""
    missing = {it.filename.rstrip("/"): it for it in archive.infolist()}
    for name, status in reversed([*_walk(str(folder.parent), folder.name)]):
        wanted, is_folder = missing.get(name), stat.S_ISDIR(status.st_mode)
        if wanted and (is_folder if wanted.is_dir() else _is_unchanged(status, wanted)):
            del missing[name]
        else:
            (os.rmdir if is_folder else os.unlink)(folder.parent / name)
    owner = folder.parent.stat()
    for name, wanted in missing.items():
        path = folder.parent / name
        if wanted.is_dir():
            path.mkdir(mode=0o700)
        else:
            with archive.open(wanted) as source, path.open("xb") as file:
                shutil.copyfileobj(source, file)
            os.utime(path, (0, _stamp(wanted)))
        os.chown(path, owner.st_uid, owner.st_gid)


def _is_unchanged(status: os.stat_result, wanted: ZipInfo) -> bool:
    return stat.S_ISREG(status.st_mode) and (status.st_mtime, status.st_size) == (_stamp(wanted), wanted.file_size)


def _stamp(entry: ZipInfo) -> int:
    """A file's time, made from its checksum and long past, so that any write changes it."""
    return entry.CRC >> 2


def _walk(root: str, name: str) -> Iterator[tuple[str, os.stat_result]]:
    """Each folder comes before what it holds. Links are not followed."""
    try:
        status = os.lstat(f"{root}/{name}")
    except FileNotFoundError:
        return
    yield name, status
    for child in os.listdir(f"{root}/{name}") if stat.S_ISDIR(status.st_mode) else ():
        yield from _walk(root, f"{name}/{child}")
