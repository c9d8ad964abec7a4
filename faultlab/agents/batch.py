"""Runs an agent on some environments, and keeps each record as it comes, so that an interrupted batch resumes."""

import asyncio
import json
import signal
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from faultlab import environments, manifest
from faultlab.agents import adapters, external, records, remote, workspace
from faultlab.agents.attempt import Attempt, scores_text
from faultlab.agents.providers import without_keys
from faultlab.agents.records import Record
from faultlab.agents.sandbox import Sandbox
from faultlab.agents.settings import Settings
from faultlab.benchmark.installing import require_extra
from faultlab.engine import Selection, connect
from faultlab.errors import UsageError
from faultlab.masking import masker_here
from faultlab.report import terminal, words
from faultlab.report.files import check_writable, is_stream
from faultlab.report.masked import masked

SOME_UNSCORED, INTERRUPTED = 3, 130
_IDENTITY = {"environment", "agent", "model", "run", "seed", "external", "sandbox", "only", "settings"}


def check(settings: Settings) -> None:
    """Before any model is paid for. Raises UsageError."""
    if (settings.agent is None) == (settings.command is None):
        raise UsageError("Give either --agent goose|claude|codex or --command CMD.")
    if settings.command is not None and not settings.command.strip():
        raise UsageError("--command is empty. Give the shell command that runs your agent.")
    if settings.review and settings.rounds == 1:
        raise UsageError("--review comes between rounds. Add --rounds 2 or more.")
    if settings.scheduler and (settings.review or settings.sandbox == "docker"):
        raise UsageError("--scheduler goes with neither --review nor --sandbox docker. Leave one out.")
    for name in dict.fromkeys(settings.environments):
        with workspace.scratch() as folder:
            Selection(manifest.load(environments.export(name, folder, environments.STARTER)), tuple(settings.only))
    if settings.folder is not None:
        external.check(settings.folder, settings.environments[0], settings.agent or "")
    elif settings.agent is not None:
        adapters.provider_for(settings)
    if settings.file is not None:
        check_writable(settings.file)
        _stored(settings.file)


def interrupt_on_signals() -> None:
    """SIGTERM and SIGHUP act as Ctrl-C does, except under nohup."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
        signal.signal(signal.SIGHUP, signal.default_int_handler)


def run(settings: Settings) -> int:
    """The exit status. Raises UsageError."""
    agent, file = adapters.choose(settings), settings.file
    require_extra()
    interrupt_on_signals()
    try:
        made = asyncio.run(_on_cluster(settings, agent)) if settings.scheduler else list(here(settings, agent))
    except KeyboardInterrupt:
        _print("Interrupted." + (" The same command goes on from the run that was cut short." if file else ""))
        return INTERRUPTED
    _print(f"Next: faultlab agent report {file}" if file else "Nothing was kept. --json FILE keeps the records.")
    return SOME_UNSCORED if any(it.status == "unscored" for it in made) else 0


def here(settings: Settings, agent: adapters.Agent) -> Iterator[Record]:
    sandbox = Sandbox(real=settings.sandbox != "none", hidden=[settings.file] if settings.file else [])
    for path in (*settings.mounts, *(agent.shown if agent.custom else ())):
        sandbox.check_mount(path)
    for record in _to_do(settings, agent):
        Attempt(record, settings, agent, sandbox, partial(_say, record)).run()
        yield _keep(record, settings.file)


async def _on_cluster(settings: Settings, agent: adapters.Agent) -> list[Record]:
    async def attempt(blank: Record) -> Record:
        return _keep(await remote.attempt(cluster, settings, blank), settings.file)

    async with connect(settings.scheduler or "") as cluster:
        return await asyncio.gather(*map(attempt, _to_do(settings, agent)))


def _to_do(settings: Settings, agent: adapters.Agent) -> Iterator[Record]:
    for number in range(settings.first_run, settings.runs + 1):
        for name in dict.fromkeys(settings.environments):
            record = _blank(settings, agent, name, number)
            if settings.folder is not None:
                external.mark(record, settings.folder, _stored(settings.file))
            if done := [it for it in _stored(settings.file) if _is_same(it, record) and it.status == "scored"]:
                _say(record, f"already in {settings.file}: {_summary(done[0])}")
            else:
                yield record


def _keep(record: Record, file: Path | None) -> Record:
    record = _cleaned(record)
    _say(record, _summary(record))
    if file is not None:
        records.save([*(it for it in _stored(file) if not _is_same(it, record)), record], file)
    return record


def _blank(settings: Settings, agent: adapters.Agent, name: str, number: int) -> Record:
    limits = settings.model_dump(include={"rounds", "timeout", "turns"})
    extras = {
        "seed": settings.seed if settings.faults else None,
        "review": int(settings.review) or None,
        "script": agent.digest,
    }
    return _cleaned(
        Record(
            environment=name,
            group=environments.about(name).group,
            agent=agent.name,
            model=settings.model,
            run=number,
            seed=_seed(settings, name, number),
            sandbox=settings.sandbox,
            only=sorted(settings.only),
            partial=bool(settings.only),
            settings=limits | {key: value for key, value in extras.items() if value is not None},
        )
    )


def _seed(settings: Settings, name: str, number: int) -> int | None:
    if not environments.about(name).draw:
        return None
    return settings.seed + number - 1 if settings.folder is None else external.seed_of(settings.folder, name)


def _stored(file: Path | None) -> list[Record]:
    kept = file is not None and not is_stream(file) and file.is_file() and file.stat().st_size
    return records.load(file) if file is not None and kept else []


def _is_same(one: Record, other: Record) -> bool:
    return one.model_dump(include=_IDENTITY) == other.model_dump(include=_IDENTITY)


def _cleaned(record: Record) -> Record:
    """Without a sandbox the agent can find a key, and a command may spell one out."""
    text = json.dumps(record.model_dump(), ensure_ascii=False).encode(errors="replace").decode()
    return masked(Record.model_validate_json(without_keys(text)), masker_here())


def _summary(record: Record) -> str:
    if record.status == "unscored":
        return f"unscored. {record.reason}"
    marks = {"scripted, so no model's result": record.scripted, "partial": record.partial}
    marks |= {"no sandbox": record.sandbox == "none", "worked outside the harness": bool(record.external)}
    if record.validation and (left_out := record.validation.left_out):
        marks[f"left out {words.plural(len(left_out), 'test')} that the reference solution fails"] = True
    marks |= {f"round {it.number} ended by {it.ended}": it.ended != "finished" for it in record.rounds}
    if seen := record.faults:
        left = f"{len(seen.duplicates)} duplicate and {len(seen.half_made)} half-made objects"
        marks[f"{sum(seen.injected.values())} of {seen.calls} calls failed, leaving {left}"] = True
    notes = "; ".join(mark for mark, holds in marks.items() if holds)
    return scores_text(record.scores) + (f" ({notes})" if notes else "")


def _say(record: Record, text: str) -> None:
    _print(f"{record.environment}, run {record.run}: {text}")


def _print(text: str) -> None:
    terminal.console().print(words.one_line(masker_here()(text)), soft_wrap=True)
