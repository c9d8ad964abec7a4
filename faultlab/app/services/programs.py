"""Finds the programs of a server that faultlab starts."""

import os
import re
import shutil
from collections.abc import Sequence
from glob import glob
from pathlib import Path

from faultlab.errors import UsageError

# An ordinary user's PATH often leaves these out.
SYSTEM_FOLDERS = ("/usr/sbin", "/usr/local/sbin", "/usr/libexec", "/opt/homebrew/bin", "/usr/local/bin")


def find_program(*names: str, server: str, install: str, folders: Sequence[str] = ()) -> Path:
    """The first of these names on PATH, or else in the usual folders. `folders` are patterns, tried newest first."""
    usual = sorted((it for pattern in folders for it in glob(pattern)), key=_version, reverse=True)
    for path in (os.environ.get("PATH", os.defpath), os.pathsep.join([*usual, *SYSTEM_FOLDERS])):
        for name in names:
            # Links stay unresolved, because some programs act on the name that they were called by.
            if found := shutil.which(name, path=path):
                return Path(found).absolute()
    raise UsageError(
        f"The manifest asks for {server}, and its program {' or '.join(names)} was not found. "
        f"Install it ({install}) or put it on PATH."
    )


def _version(folder: str) -> list[int]:
    return [*map(int, re.findall(r"\d+", folder))]
