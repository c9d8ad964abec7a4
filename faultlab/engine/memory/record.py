"""What is kept of an app's runs, in the user's cache. It only saves time, so one that cannot be read is dropped."""

import hashlib
import os
import shutil
from contextlib import suppress
from importlib import metadata
from pathlib import Path
from typing import Self

from pydantic import BaseModel

from faultlab.app.cache import cache_root
from faultlab.engine.memory.outline import Function, Outline
from faultlab.engine.plan import Plan
from faultlab.manifest import Manifest

_MOST_APPS = 100

Mark = tuple[str, str, str]
"""A trial, by its first fault's signature or else by its story. It holds across edits that move the exact point."""


class Record(BaseModel):
    settings: str = ""
    """A hash of the manifest and of faultlab's version, at the last whole run."""
    outline: Outline = {}
    """The code at the last whole run."""
    troubles: set[Mark] = set()
    """What has not passed when it was last tried."""
    not_run: dict[str, set[Function]] = {}
    """By story, all the functions that stood edited when it was last traced, if it passed and ran none of them."""

    @classmethod
    def of(cls, manifest: Manifest) -> Self:
        try:
            return cls.model_validate_json(_file(manifest).read_bytes())
        except (OSError, ValueError):
            return cls()

    def keep(self, manifest: Manifest) -> None:
        with suppress(OSError, ValueError):
            _folder().mkdir(mode=0o700, parents=True, exist_ok=True)
            _file(manifest).write_text(self.model_dump_json())
            for stale in sorted(_folder().iterdir(), key=os.path.getmtime)[:-_MOST_APPS]:
                stale.unlink()


def mark_of(plan: Plan) -> Mark:
    return plan.signature(plan.faults[0]) if plan.faults else ("", "", plan.story.name)


def settings_of(manifest: Manifest) -> str:
    return hashlib.sha256(ascii((manifest.model_dump(), metadata.version("faultlab"))).encode()).hexdigest()


def forget_runs() -> None:
    shutil.rmtree(_folder(), ignore_errors=True)


def _folder() -> Path:
    return cache_root() / "runs"


def _file(manifest: Manifest) -> Path:
    return _folder() / hashlib.sha256(os.fsencode(manifest.path.resolve())).hexdigest()[:32]
