"""A run's log as a file: gzipped JSON lines, its summary first and then one trial to a line."""

import gzip
import io
import json
import zlib
from collections.abc import Set
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from faultlab.engine.outcome import Outcome
from faultlab.engine.plan import Plan, dump_fault, load_fault
from faultlab.engine.run_log import RunLog, Summary
from faultlab.errors import UsageError
from faultlab.masking import Masker
from faultlab.report.masked import masked
from faultlab.stories import STEP_KINDS
from faultlab.stories.own import StoredStep
from graders.history import Delivered, Entry
from graders.run_record import Role

FORMAT = 1
MAX_LINE = 64 * 2**20
MAX_UNPACKED = 4 * 2**30
_MARK = b'{"faultlab_histories":'


@dataclass(frozen=True)
class _StoredTrial:
    id: str
    role: Role
    story: str
    steps: tuple[StoredStep, ...]
    faults: list[dict[str, Any]]
    history: tuple[Entry, ...]
    log: str
    price: tuple[int, str] | None


def render(log: RunLog, masker: Masker | None) -> bytes:
    def line(value: object) -> bytes:
        text = json.dumps(value, default=_plain, separators=(",", ":"), skipkeys=True)
        # Most lines hold no secret, and walking them costs far more than this look.
        if masker and masker(text) != text:
            text = json.dumps(masked(value, masker), default=_plain, separators=(",", ":"), skipkeys=True)
        return f"{text}\n".encode()

    packed = io.BytesIO()
    with gzip.GzipFile(fileobj=packed, mode="wb", compresslevel=6, mtime=0) as file:
        file.write(b"%b%d}\n%b" % (_MARK, FORMAT, line(log.summary)))
        for role, outcome in log:
            file.write(line(_to_store(outcome, role)))
    return packed.getvalue()


def _to_store(outcome: Outcome, role: Role) -> _StoredTrial:
    """Events' bodies are kept for failures alone, and the app's output also for warnings."""
    plan, history = outcome.plan, outcome.history
    if not outcome.failed:
        history = tuple(replace(it, payload=None) if isinstance(it, Delivered) and it.payload else it for it in history)
    output = "" if outcome.passed and outcome.applies and not outcome.verdict.warnings else outcome.log
    faults = list(map(dump_fault, plan.faults))
    return _StoredTrial(outcome.id, role, plan.story.name, plan.steps, faults, history, output, outcome.price)


def _plain(value: Any) -> Any:
    """A fact can be anything."""
    if hasattr(value, "__dataclass_fields__"):
        return vars(value)
    return sorted(value, key=repr) if isinstance(value, Set) else repr(value)


def is_ours(content: bytes) -> bool:
    try:
        return zlib.decompressobj(31).decompress(content, len(_MARK)) == _MARK
    except zlib.error:
        return False


def load(file: Path) -> RunLog:
    """Raises UsageError."""
    trials = TypeAdapter(_StoredTrial)
    try:
        with gzip.open(file) as opened:
            lines = map(json.loads, iter(lambda: opened.readline(MAX_LINE), b""))
            if (stored := next(lines)["faultlab_histories"]) > FORMAT:
                raise UsageError(f"{file} has format {stored}, from a later release. Upgrade faultlab.")
            log = RunLog(TypeAdapter(Summary).validate_python(next(lines)))
            for trial in map(trials.validate_python, lines):
                if opened.tell() > MAX_UNPACKED:
                    raise UsageError(f"{file} unpacks to over the limit of {MAX_UNPACKED // 2**30} GiB.")
                if unknown := {step.do for step in trial.steps} - STEP_KINDS.keys():
                    raise ValueError(unknown)
                plan = Plan(trial.steps, tuple(map(load_fault, trial.faults)), trial.story)
                log.add(Outcome(plan, trial.history, trial.log, trial.price, id=trial.id), trial.role)
        cases = log.summary.cases.values()
        if {
            id for it in cases for id in (it.smallest, *it.members, *it.repeats, it.backdated) if id
        } - log.roles.keys():
            raise ValueError("trials are missing")
    except (OSError, EOFError, ValueError, TypeError, KeyError, StopIteration, RecursionError, zlib.error):
        raise UsageError(f"{file} is damaged, or is not faultlab's. `faultlab report` still shows the run.") from None
    return log
