"""Writes the files that a user asks for."""

import json
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

from faultlab.errors import UsageError

T = TypeVar("T")


def write(path: Path, text: str) -> None:
    """Whole or not at all."""
    content = text.encode(errors="replace")
    with _explained(path):
        if _is_stream(path):
            path.write_bytes(content)
            return
        with _draft(path) as draft:
            draft.write_bytes(content)
            draft.replace(os.path.realpath(path))


def check_writable(path: Path) -> None:
    """Before the run, so that its result is not lost at the end."""
    with _explained(path):
        if path.is_dir():
            raise UsageError(f"Cannot write {path}: it is a folder. Give a file name.")
        if path.exists() and not os.access(path, os.W_OK):
            raise UsageError(f"Cannot write {path}: permission denied. Choose another place.")
        if not _is_stream(path):
            with _draft(path) as draft:
                draft.touch()


def _is_stream(path: Path) -> bool:
    return path.is_fifo() or path.is_char_device()


@contextmanager
def _draft(path: Path) -> Iterator[Path]:
    # Beside a link's target, so that the link survives.
    folder = Path(os.path.realpath(path)).parent
    if not folder.exists():
        folder.mkdir(parents=True, exist_ok=True)
    draft = folder / f".faultlab-draft-{os.getpid()}"
    try:
        yield draft
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise UsageError(f"Cannot write {path}: {error.strerror}. Choose another place.") from None


def read_stored(file: Path, validate: Callable[[object], T], what: str, *, newest: int, limit: int) -> T:
    """A JSON file of ours: one record, or a list of them, each with its format number. Raises UsageError."""
    try:
        with file.open("rb") as opened:
            content = opened.read(limit + 1)
        if len(content) > limit:
            raise UsageError(f"{file} is over the limit of {limit // 2**20} MiB. It should be {what}.")
        stored = json.loads(content)
        for item in stored if isinstance(stored, list) else [stored]:
            if isinstance(item, dict) and isinstance(item.get("format"), int) and item["format"] > newest:
                raise UsageError(f"{file} has format {item['format']}, from a later release. Upgrade faultlab.")
        return validate(stored)
    except OSError as error:
        raise UsageError(f"Cannot read {file}: {error.strerror}. It should be {what}.") from None
    except (ValueError, RecursionError):
        raise UsageError(f"{file} is not {what}.") from None
