"""Sets libfaketime up so that it moves the date and changes nothing else."""

import os
import platform
import re
import shlex
import shutil
import struct
import sys
from collections.abc import Mapping
from glob import glob
from pathlib import Path

NAME = "libfaketime-date.so"
_PLACES = ("/usr/local/lib", f"/usr/lib/{platform.machine()}-linux-*", "/usr/lib64", "/usr/lib")
# Those that give the date, and those that wait until one. The others harm: clock_nanosleep takes a monotonic
# deadline for a date and fails Python's time.sleep, and stat spoils caches of compiled code.
_KEPT = re.compile(rb"_*(clock_gettime|gettimeofday|time|ftime|timespec_get|sem_timedwait|pthread_cond_\w+?)(64)?")
_DYNAMIC_SYMBOLS, _FUNCTION, _SYMBOL_SIZE = 11, 2, 24
# Programs that an app may start, and that cannot do without their own allocator.
_SPARED = ("mongod", "valkey-server", "valkey-cli")
_SETTINGS = {
    "FAKETIME_NO_CACHE": "1",
    "FAKETIME_DONT_FAKE_MONOTONIC": "1",
    # With the fix, a wait on a monotonic condition ends at once, and Java spins.
    "FAKETIME_FORCE_MONOTONIC_FIX": "0",
}


def install(folder: Path) -> str | None:
    """Put the library in `folder`, or say why that cannot be done."""
    if os.environ.get("FAULTLAB_FAKETIME") == "off":
        return "libfaketime was turned off"
    if sys.platform != "linux":
        return "faultlab uses libfaketime only on Linux"
    places = (path for it in _PLACES for path in sorted(glob(f"{it}/*faketime/libfaketime.so.1")))
    if (source := next(places, None)) is None:
        return "libfaketime is not installed (apt install libfaketime)"
    if os.statvfs(folder).f_flag & os.ST_NOEXEC or re.search(r"[\s:]", str(folder)):
        return f"libfaketime cannot be loaded from {folder.parents[1]} (set TMPDIR to another folder)"
    if not (library := Path(source).read_bytes()).startswith(b"\x7fELF\2\1"):
        return f"{source} is not a 64-bit library"
    (folder / NAME).write_bytes(_only_the_date(library))
    (folder / NAME).chmod(0o755)
    return None


def variables(folder: Path, offset_file: Path, env: Mapping[str, str]) -> dict[str, str]:
    theirs = env.get("LD_PRELOAD", "").replace(":", " ").split()
    if "FAKETIME" in env or any("libfaketime" in it for it in theirs):
        return {}
    # jemalloc reads the clock as it starts, and libfaketime then allocates: a deadlock. So libc's malloc goes first.
    allocators = [it for it in theirs if "jemalloc" in it]
    preload = [*(it for it in theirs if it not in allocators), str(folder / NAME), "libc.so.6", *allocators]
    added = {"LD_PRELOAD": ":".join(preload), "FAKETIME_TIMESTAMP_FILE": str(offset_file), **_SETTINGS}
    return added | _sparing(folder / "bin", env.get("PATH", ""))


def _sparing(folder: Path, path: str) -> dict[str, str]:
    """A PATH on which the spared programs start without the library."""
    found = {name: program for name in _SPARED if (program := shutil.which(name, path=path))}
    if found and not folder.exists():
        folder.mkdir()
        for name, program in found.items():
            (folder / name).write_text(f'#!/bin/sh\nunset LD_PRELOAD\nexec {shlex.quote(program)} "$@"\n')
            (folder / name).chmod(0o755)
    return {"PATH": f"{folder}:{path}"} if found else {}


def _only_the_date(library: bytes) -> bytearray:
    """A copy whose other functions are local to it. No setting turns them off."""
    # A killed process would leave its semaphore in /dev/shm, perhaps locked. With no valid name it makes none.
    copy = bytearray(library.replace(b"/faketime_sem_", b"/faketime/sem_"))
    table, size, count = struct.unpack_from("<Q10xHH", copy, 0x28)
    sections = [struct.unpack_from("<4xI16xQQI", copy, table + size * number) for number in range(count)]
    for kind, start, length, names in sections:
        for symbol in range(start, start + length, _SYMBOL_SIZE) if kind == _DYNAMIC_SYMBOLS else ():
            name, info, is_defined = struct.unpack_from("<IBxH", copy, symbol)
            name += sections[names][1]
            if is_defined and info & 15 == _FUNCTION and not _KEPT.fullmatch(copy[name : copy.index(0, name)]):
                copy[symbol + 4] = _FUNCTION
    return copy
