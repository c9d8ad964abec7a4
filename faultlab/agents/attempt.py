"""One run of one agent in one environment: rounds of work and grading, then validation."""

from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from faultlab import environments, manifest
from faultlab.agents import prompts, review, validation, variations, workspace
from faultlab.agents.adapters import Agent
from faultlab.agents.dependencies import Dependencies
from faultlab.agents.records import VALIDATION, Record, Round, Tokens
from faultlab.agents.runtime import AgentRuntime, Unscored
from faultlab.agents.sandbox import Sandbox
from faultlab.agents.settings import Settings
from faultlab.app import AppError
from faultlab.app.sandbox.confinement import Confinement, confined
from faultlab.benchmark.grading import grade
from faultlab.benchmark.results import REPAIR, Grade
from faultlab.engine.options import Options
from faultlab.errors import UsageError
from faultlab.report import words
from faultlab.testing.background import Background

SCRIPTED = "scripted"


class Attempt:
    """Fills in a record."""

    _runtime: AgentRuntime
    _dependencies: Dependencies
    _confinement: Confinement

    def __init__(
        self, record: Record, settings: Settings, agent: Agent, sandbox: Sandbox, say: Callable[[str], None]
    ) -> None:
        self._record, self._settings, self._agent, self._sandbox, self._say = record, settings, agent, sandbox, say
        self._name = record.environment
        self._given = environments.given(self._name)
        self._bugs = environments.drawn(self._name, record.seed or 0)
        self._files: dict[str, Path] = {}

    def run(self) -> None:
        record = self._record
        try:
            with workspace.scratch() as root, closing(Background()) as self._background:
                self._open(root)
                if self._settings.folder is None:
                    self._rounds()
                else:
                    self._take(self._settings.folder)
                record.scores = record.rounds[-1].scores | {VALIDATION: self._validate()}
        except Exception as error:
            # Whatever went wrong, the rest of the batch goes on, and what the agent did is kept.
            record.leave_unscored(_reason(error))
        counted = [it.tokens for it in record.rounds if it.tokens]
        if counted:
            record.turns = sum(it.turns or 0 for it in record.rounds)
            record.tokens = Tokens(input=sum(it.input for it in counted), output=sum(it.output for it in counted))
        record.seconds = round(sum(it.seconds for it in record.rounds), 1)
        record.scripted = record.model == SCRIPTED or (self._agent.custom and not counted)

    def _validate(self) -> float | None:
        if not self._settings.validation:
            return None
        bugs = validation.variants_for(self._name, self._settings.only)
        bugs = [it for it in bugs if it in self._bugs or not self._bugs]
        self._record.validation = validation.validate(self._name, self._files, bugs, self._sandbox, self._say)
        return validation.score(self._record.validation)

    def _open(self, root: Path) -> None:
        self._folder, self._copy = root / "workspace", root / "app"
        self._exceeded = root / "exceeded"
        self._exceeded.touch()
        environments.export(self._name, self._folder, environments.STARTER, self._record.seed or 0)
        self._starter = {name: path.read_bytes() for name, path in workspace.files_in(self._folder).items()}
        self._dependencies = Dependencies(self._starter)
        self._dependencies.provide(self._folder)
        manifests = {file: manifest.load(self._folder / file) for file in environments.manifest_names(self._name)}
        # A folder is protected whole, if all that the starter has in it is given.
        own = {Path(name).parts[0] for name in self._starter.keys() - self._given.keys()}
        protected = {self._copy / top for name in self._given if (top := Path(name).parts[0]) not in own}
        libraries, settings = self._dependencies.libraries, self._settings
        self._confinement = self._sandbox.confinement(libraries, sorted(protected), self._exceeded)
        with_agent = self._sandbox.confinement([*libraries, *self._agent.shown, *settings.mounts], log=self._exceeded)
        seed = settings.seed + self._record.run - 1
        self._runtime = AgentRuntime(root, self._agent, settings, self._confinement, with_agent, seed)
        with confined(self._confinement):
            self._background.run(self._runtime.open(self._background.cleanup, manifests))

    def _take(self, folder: Path) -> None:
        """Work that was done outside the harness counts as one round."""
        self._record.rounds.append(Round(number=1))
        self._collect(folder.resolve())
        self._grade(self._record.rounds[0], vary=False)

    def _rounds(self) -> None:
        record, most = self._record, self._settings.rounds
        last: Round | None = None
        note: str | None = ""
        for number in range(1, most + 1):
            last = self._work(number, prompts.prompt(self._given[environments.TASK].decode(), last, note or ""))
            self._grade(last, vary=1 < number == most)
            if number == most or not prompts.feedback(last):
                break
            if self._settings.review and (note := review.ask(last, record.diff)) is None:
                break
        # A round may turn out to be the last. Before the second, the agent has seen no case to mend.
        if last is not None and 1 < last.number < most:
            self._grade(last, vary=True)

    def _work(self, number: int, prompt: str) -> Round:
        record = self._record
        self._say(f"round {number}: the agent is working")
        try:
            record.rounds.append(self._background.run(self._runtime.work(number, prompt)))
        except Unscored as error:
            record.rounds += filter(None, [error.worked])
            raise
        finally:
            self._collect(self._folder)
        return record.rounds[-1]

    def _collect(self, folder: Path) -> None:
        record = self._record
        finished = all(it.ended == "finished" for it in record.rounds)
        record.faults = self._background.run(self._runtime.faults_seen(finished=finished))
        try:
            self._files, self._unusable = workspace.files_in(folder), ""
            record.diff = workspace.diff(self._starter, self._files)
        except workspace.TooLarge as error:
            self._files, self._unusable = {}, str(error)

    def _grade(self, worked: Round, *, vary: bool) -> None:
        settings, graded = self._settings, Grade(checks=[])
        options = Options(only=tuple(settings.only), jobs=settings.jobs)
        worked.failure = self._unusable or self._build()
        if not worked.failure:
            variation = variations.choose(self._name, options.only) if vary else variations.Variation()
            worked.varied, worked.variation = vary, str(variation) if vary else ""
            with confined(self._confinement):
                graded = grade(self._name, self._copy, variation.options(options), variation.manifest, self._bugs)
            worked.failure = _failure_in(graded)
        worked.scores = graded.scores | {"build": graded.scores["build"] or 0.0}
        if self._record.group == REPAIR:
            worked.scores.setdefault(REPAIR, 0.0)
        worked.exercises, worked.checks, worked.unknown = graded.exercises, graded.checks, graded.unknown
        worked.findings = [prompts.found(it) for it in graded.findings]
        worked.limits = list(dict.fromkeys([*worked.limits, *self._exceeded.read_text().splitlines()]))
        self._exceeded.write_text("")
        for line in worked.limits:
            self._say(f"round {worked.number}: {line}")
        with_what = f" (with other {worked.variation})" if worked.varied else ""
        self._say(f"round {worked.number}{with_what}: {scores_text(worked.scores)}")

    def _build(self) -> str:
        workspace.copy(self._files, self._copy)
        workspace.put_back(self._given, self._copy)
        self._dependencies.provide(self._copy)
        failure = self._background.run(self._runtime.build(self._copy))
        # An install runs code that the agent chose.
        workspace.put_back(self._given, self._copy)
        return failure


def scores_text(scores: dict[str, float | None]) -> str:
    return ", ".join(f"{axis} {words.score_text(value)}" for axis, value in scores.items())


def _failure_in(graded: Grade) -> str:
    if not graded.reports:
        return next((f"No requirement is met. The first: {it.detail}" for it in graded.checks), "")
    failures = (it.build_failure for it in graded.reports.values() if it.build_failure)
    return "\n".join(f"{it.message} {it.advice}\n{it.output[-1500:]}".strip() for it in failures)


def _reason(error: Exception) -> str:
    if isinstance(error, Unscored | UsageError):
        return str(error)
    detail = f"{error.message} {error.output[-500:]}" if isinstance(error, AppError) else repr(error)
    return f"The harness failed: {detail}"
