"""faultlab as an image needs it: its own files, and the packages that it requires."""

from collections.abc import Collection, Iterator
from importlib import metadata
from pathlib import Path

import faultlab
import graders
import webhook_replayer
from faultlab import environments

BASE_IMAGE = "python:3.12-slim-trixie"


def source(names: Collection[str]) -> dict[str, bytes]:
    """By path under a folder for PYTHONPATH, with just these environments."""
    files: dict[str, bytes] = {}
    bundled = "faultlab/_environments"
    for package in (faultlab, graders, webhook_replayer):
        own = environments.read(Path(package.__path__[0]))
        files |= {f"{package.__name__}/{file}": content for file, content in own.items()}
    files = {file: content for file, content in files.items() if not file.startswith(bundled)}
    needed = {it for name in names for it in environments.lineage(name)}
    for file, content in environments.read(environments.root()).items():
        if "/" not in file or file.partition("/")[0] in needed:
            files[f"{bundled}/{file}"] = content
    return files


def requirements(extras: Collection[str]) -> Iterator[str]:
    for line in metadata.requires("faultlab") or ():
        requirement, _, marker = line.partition(";")
        if not requirement.startswith("faultlab") and (not marker or any(it in marker for it in extras)):
            yield requirement.strip()
