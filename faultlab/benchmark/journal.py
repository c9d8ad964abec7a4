"""Keeps what `faultlab env check` has passed, so that it resumes. A change to the code that it ran on voids it."""

import hashlib
import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import faultlab
import graders
import webhook_replayer
from faultlab import environments
from faultlab.app.cache import cache_root
from faultlab.app.fingerprint import digest
from faultlab.benchmark.measuring import Measured


class Journal:
    """Open it before anything is measured, so that it knows the code as it was then."""

    def __init__(self, names: Iterable[str]) -> None:
        self._keys = {name: _key(name) for name in names}
        self.outdated = False
        """The code has changed meanwhile. Workers may hold some of each version, so nothing more is kept."""

    def recall(self, name: str, variant: str) -> Measured | None:
        with suppress(OSError, ValueError):
            key, _, record = _file(name, variant).read_text("utf-8").partition("\n")
            return Measured.model_validate_json(record) if key == self._keys[name] else None
        return None

    def forget(self, name: str, variant: str) -> None:
        with suppress(OSError):
            _file(name, variant).unlink()

    def keep(self, measured: Measured) -> None:
        """A failure is never kept, so the next run tries it again. Nor is it fatal that nothing can be kept."""
        name, file = measured.environment, _file(measured.environment, measured.variant)
        with suppress(OSError):
            self.outdated = self.outdated or _key(name) != self._keys[name]
            if measured.passed and not self.outdated:
                file.parent.mkdir(parents=True, exist_ok=True)
                file.write_text(f"{self._keys[name]}\n{measured.model_dump_json()}", "utf-8")


def _file(name: str, variant: str) -> Path:
    return cache_root() / "checked" / name / variant


def _key(name: str) -> str:
    packages = [Path(package.__path__[0]) for package in (faultlab, graders, webhook_replayer)]
    own = map(environments.folder_of, environments.lineage(name))
    digests = [digest(folder, skip=environments.LITTER) for folder in (*packages, *own)]
    # An app may be lent these too. Each folder's name holds a version.
    installed = sorted({found.name for entry in sys.path for found in Path(entry).glob("*.dist-info")})
    return hashlib.sha256(repr([sys.version, digests, installed]).encode()).hexdigest()
