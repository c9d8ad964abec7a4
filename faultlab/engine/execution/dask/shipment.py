"""The app's files and what the run has learned of it, as they travel to a worker."""

import io
import os
import tarfile
import uuid
from dataclasses import dataclass, field
from pathlib import Path

from faultlab.engine.plan import Plan
from faultlab.engine.profile import AppProfile
from faultlab.manifest import Manifest

MAX_BYTES = 500_000_000

_LEFT_OUT = {"__pycache__", ".git", ".hg", ".faultlab", ".tox", ".mypy_cache", ".pytest_cache", ".ruff_cache"}


@dataclass(frozen=True)
class Shipment:
    manifest: Manifest
    files: bytes
    profile: AppProfile
    canary: Plan | None
    isolated: bool
    id: str = field(default_factory=lambda: uuid.uuid4().hex)

    def unpack(self, folder: Path) -> Manifest:
        with tarfile.open(fileobj=io.BytesIO(self.files)) as archive:
            # `pack` has done the filtering. An attribute, since extractall has no `filter` before Python 3.11.4.
            archive.extraction_filter = lambda member, _: member
            archive.extractall(folder)
        return self.manifest.model_copy(update={"path": folder / self.manifest.path.name})


def pack(folder: Path) -> bytes:
    """Without virtual environments, which work only where they were made. Raises OSError."""
    packed = io.BytesIO()

    def wanted(member: tarfile.TarInfo) -> tarfile.TarInfo | None:
        path = folder / member.name
        if path.name in _LEFT_OUT or os.path.exists(path / "pyvenv.cfg") or member.isdev():
            return None
        if packed.tell() + member.size > MAX_BYTES:
            raise OSError(f"the app's folder holds over {MAX_BYTES // 10**6} MB")
        member.mode &= 0o755
        return member

    with tarfile.open(fileobj=packed, mode="w") as archive:
        for path in sorted(folder.iterdir()):
            # A link at the top, as node_modules often is, leads nowhere on another machine.
            archive.add(path.resolve() if path.exists() else path, path.name, filter=wanted)
    return packed.getvalue()
