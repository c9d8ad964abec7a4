"""Writes the files that a user asks for."""

import errno
import json
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeVar

from faultlab.errors import UsageError

T = TypeVar("T")


class DiskFull(UsageError):
    """No reason to refuse a run, since its result can still be shown."""


def write(path: Path, text: str | bytes) -> None:
    """Whole or not at all."""
    if is_stream(path):
        append(path, text)
        return
    with explained(path), _draft(path) as draft:
        draft.write_bytes(_encoded(text))
        draft.replace(os.path.realpath(path))


def append(path: Path, text: str | bytes) -> None:
    own = descriptor_of(path)
    with explained(path), open(path, "ab") if own is None else open(own, "wb", closefd=False) as opened:
        opened.write(_encoded(text))


def _encoded(text: str | bytes) -> bytes:
    return text if isinstance(text, bytes) else text.encode(errors="replace")


def check_writable(path: Path) -> None:
    """Before the run, so that its result is not lost at the end."""
    if descriptor_of(path) is not None:
        return
    with suppress(DiskFull), explained(path):
        if path.is_dir():
            raise UsageError(f"Cannot write {path}: it is a folder. Give a file name.")
        if path.is_socket() or path.is_block_device():
            raise UsageError(f"Cannot write {path}: it is not a file. Choose another place.")
        if path.exists() and not os.access(path, os.W_OK):
            raise UsageError(f"Cannot write {path}: permission denied. Choose another place.")
        if not is_stream(path):
            with _draft(path) as draft:
                draft.touch()


def descriptor_of(path: Path) -> int | None:
    """1 or 2, if this is where standard output or standard error goes."""
    for descriptor in (1, 2):
        with suppress(OSError):
            if os.path.samestat(path.stat(), os.fstat(descriptor)):
                return descriptor
    return None


def is_stream(path: Path) -> bool:
    with explained(path):
        return path.is_fifo() or path.is_char_device() or descriptor_of(path) is not None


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
def explained(path: Path, mend: str = "Choose another place.") -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            raise DiskFull(f"Cannot write {path}: {error.strerror}. Make room, or choose another place.") from None
        raise UsageError(f"Cannot write {path}: {error.strerror}. {mend}") from None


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
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise UsageError(
            f"{file} is not UTF-8 text (line {line}). If it was saved in another encoding, such as Windows-1252, "
            f"save it as UTF-8. If not, it is not {what}."
        ) from None
    except (ValueError, RecursionError):
        raise UsageError(f"{file} is not {what}.") from None
