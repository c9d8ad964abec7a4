"""`faultlab agent grade`: the work of an agent that ran outside the harness."""

import hashlib
import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from faultlab import environments
from faultlab.agents import workspace
from faultlab.agents.records import Record
from faultlab.errors import UsageError
from faultlab.manifest import FILE_NAME

_SAME_AGENT = {"environment", "agent", "model"}


def check(folder: Path, name: str, agent: str) -> None:
    """A wrong folder would score 0, and pass for the agent's failure. Raises UsageError."""
    if not agent.strip():
        raise UsageError("--agent is empty. Give the name that the report is to show.")
    if not folder.is_dir():
        raise UsageError(f"{folder}: there is no such folder. Give the one in which the agent worked.")
    file, mend = folder / FILE_NAME, f"Give the folder that `faultlab env export {name}` wrote, with the work in it."
    if not file.is_file() or not os.access(file, os.R_OK):
        raise UsageError(f"{folder} has no {FILE_NAME}. {mend}")
    holds = [it for it in environments.names() if environments.given(it)[FILE_NAME] == file.read_bytes()]
    if holds and name not in holds:
        raise UsageError(f"{folder} holds {holds[0]}, and not {name}. {mend}")
    if environments.about(name).draw:
        seed_of(folder, name)


def seed_of(folder: Path, name: str) -> int:
    """To change it gains nothing, since a bug that a seed did not draw fails a task check. Raises UsageError."""
    file = folder / environments.SEED
    try:
        return int(file.read_text("utf-8-sig") if file.is_file() else "")
    except (OSError, ValueError):
        raise UsageError(
            f"{file} must hold the --seed with which {name} was exported, or else 0. Write that number in it."
        ) from None


def mark(record: Record, folder: Path, stored: Iterable[Record]) -> None:
    """The same files in the same folder are the same run, so grading them again adds none."""
    digest = hashlib.sha256(bytes(folder.resolve()))
    # One that is too large scores 0, whatever it holds.
    with suppress(workspace.TooLarge):
        for name, path in sorted(workspace.files_in(folder.resolve()).items()):
            digest.update(repr((name, hashlib.sha256(path.read_bytes()).digest())).encode())
    record.external, record.settings = digest.hexdigest()[:12], {}
    agent = record.model_dump(include=_SAME_AGENT)
    numbers = {it.external: it.run for it in stored if it.external and it.model_dump(include=_SAME_AGENT) == agent}
    record.run = numbers.get(record.external, max(numbers.values(), default=0) + 1)
