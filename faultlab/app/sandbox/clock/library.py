"""Compiles date.c, which moves the date for any program that asks the C library for it."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from functools import cache
from pathlib import Path

from faultlab import waits

NAME = "libfaultlab-date.so"


def install(folder: Path) -> str | None:
    """Put the library in `folder`, or say why that cannot be done."""
    if os.environ.get("FAULTLAB_CLOCK_LIBRARY") == "off":
        return "the clock's library was turned off"
    if sys.platform != "linux":
        return "the clock's library works only on Linux"
    if os.statvfs(folder).f_flag & os.ST_NOEXEC or re.search(r"[\s:]", str(folder)):
        return f"the clock's library cannot be loaded from {folder.parents[1]} (set TMPDIR to another folder)"
    if not (library := _compiled()):
        return "the clock's library needs a C compiler (apt install gcc libc6-dev)"
    (folder / NAME).write_bytes(library)
    (folder / NAME).chmod(0o755)
    return None


def variables(folder: Path, offset_file: Path, env: Mapping[str, str]) -> dict[str, str]:
    preload = ":".join(filter(None, (env.get("LD_PRELOAD"), str(folder / NAME))))
    return {"LD_PRELOAD": preload, "FAULTLAB_SHIM_DATE": str(offset_file)}


@cache
def _compiled() -> bytes | None:
    # The system's own first: one in a virtual environment may build for another C library.
    if (compiler := shutil.which("cc", path=os.defpath) or shutil.which("cc")) is None:
        return None
    with tempfile.TemporaryDirectory() as folder:
        library, source = Path(folder, NAME), Path(__file__).with_name("date.c")
        command = [compiler, "-shared", "-fPIC", "-pipe", "-o", str(library), str(source), "-ldl"]
        try:
            subprocess.run(command, capture_output=True, timeout=waits.COMMAND, check=True, env={"PATH": os.defpath})
        except (OSError, subprocess.SubprocessError):
            return None
        return library.read_bytes()
