"""The files that the report flags name."""

import os
from pathlib import Path

from faultlab.report import files, recognising


def check(flag: str, file: Path) -> None:
    """Before the run. Raises UsageError."""
    files.check_writable(file)
    if not (files.is_stream(file) or _is_summary(file)):
        refusal = (
            f"--{flag} {file}: that file is not a faultlab report, so it is kept. Choose another name, or move it."
        )
        recognising.require(recognising.is_report, file, refusal)


def write(flag: str, file: Path, text: str) -> None:
    if _is_summary(file):
        files.append(file, f"\n{text}" if os.path.getsize(file) else text)
    else:
        # Again, since a run is long enough for someone to put a file there.
        check(flag, file)
        files.write(file, text)


def _is_summary(file: Path) -> bool:
    """GitHub's summary of a step, to which each of the step's commands adds."""
    summary = os.environ.get("GITHUB_STEP_SUMMARY", "")
    return os.path.isfile(summary) and os.path.realpath(summary) == os.path.realpath(file)
