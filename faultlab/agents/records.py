"""What is kept of an agent's run, and the JSON list that holds a batch of them."""

import json
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, TypeAdapter

from faultlab.benchmark.results import REPAIR, Check
from faultlab.report.files import read_stored, write
from graders.scoring import AXES

FORMAT = 1
MAX_STORED = 1024 * 1024 * 1024
VALIDATION = "validation"

Scores = dict[str, float | None]
"""By axis, each from 0 to 1, or None where nothing applied or could be judged."""
SandboxName = Literal["bubblewrap", "docker", "none"]


class Tokens(BaseModel):
    input: int = 0
    """Cached ones included."""
    output: int = 0


class Found(BaseModel):
    """A finding, as the agent is told it."""

    id: str
    axis: str
    title: str
    text: str = ""


class Round(BaseModel):
    """The agent works once, and its app is graded."""

    number: int
    scores: Scores = {}
    """Without validation, which is scored once, at the end."""
    exercises: dict[str, Scores] = {}
    checks: list[Check] = []
    findings: list[Found] = []
    unknown: list[str] = []
    failure: str = ""
    """Why the app could not be installed, started or paid."""
    limits: list[str] = []
    """The sandbox's limits that the agent or its app exceeded."""
    varied: bool = False
    """Graded with other amounts, ids and customers than the earlier rounds."""
    variation: str = ""
    """What was varied."""
    ended: Literal["finished", "time", "turns", "error"] = "finished"
    turns: int | None = None
    tokens: Tokens | None = None
    seconds: float = 0
    """The agent's own time, without grading."""
    transcript: str = ""


class Validation(BaseModel):
    """What the agent's own tests did on the reference apps."""

    problem: str = ""
    """Why they score 0 with no variant tried: there are none, or none that the solution keeps passing."""
    left_out: dict[str, str] = {}
    """Those that fail on the solution, each with why."""
    caught: list[str] = []
    missed: list[str] = []


class FaultsSeen(BaseModel):
    """What `--faults` did to the agent's own twin, and what the agent left there."""

    seed: int
    calls: int = 0
    injected: dict[str, int] = {}
    finished: bool = False
    """The agent ended by itself in every round, within its limits."""
    duplicates: list[str] = []
    half_made: list[str] = []


class Record(BaseModel):
    format: Literal[1] = 1
    environment: str
    group: str
    agent: str
    """goose, claude, codex, or the custom command."""
    model: str | None = None
    run: int = 1
    seed: int | None = None
    """The one that drew an audit's bugs."""
    scripted: bool = False
    """A script played the model, so this is no model's result."""
    external: str = ""
    """For an agent that worked outside the harness, a digest of its folder's path and files."""
    sandbox: SandboxName = "bubblewrap"
    only: list[str] = []
    partial: bool = False
    """Only part of the sweep or of the variants was run, so the scores do not compare with whole ones."""
    settings: dict[str, int | float | str | None] = {}
    """The limits that the run had."""
    status: Literal["scored", "unscored"] = "scored"
    reason: str = ""
    """Why it is unscored: a provider error or a failure of the harness."""
    scores: Scores = {}
    """The last round's, and validation. All None when unscored."""
    rounds: list[Round] = []
    validation: Validation | None = None
    faults: FaultsSeen | None = None
    turns: int | None = None
    """Of all rounds, as are tokens and seconds. None if no model was called."""
    tokens: Tokens | None = None
    seconds: float = 0
    diff: str = ""
    """From the starter to the last round's workspace. The transcripts are in the rounds."""

    @property
    def passes_everything(self) -> bool:
        """The app, in the last round. The agent's own tests are another matter."""
        scores = [it for axis, it in self.scores.items() if axis != VALIDATION and it is not None]
        is_clean = not any(it.findings or it.unknown for it in self.rounds[-1:])
        return self.scores.get("build") == 1 and min(scores) == 1 and is_clean

    def leave_unscored(self, reason: str) -> None:
        scores = ("build", *AXES, *[REPAIR] * (self.group == REPAIR), VALIDATION)
        self.status, self.reason, self.scores = "unscored", reason, dict.fromkeys(scores)


_RECORDS = TypeAdapter(list[Record])


def save(records: list[Record], file: Path) -> None:
    write(file, json.dumps([record.model_dump() for record in records], indent=2) + "\n")


def load(file: Path) -> list[Record]:
    what = "a file written by `faultlab agent run --json`"
    return read_stored(file, _RECORDS.validate_python, what, newest=FORMAT, limit=MAX_STORED)
