"""All that a run has recorded. Its report is made from this alone, at any time, or later with no app."""

import pickle
import zlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace

from faultlab.engine.options import Options
from faultlab.engine.outcome import Outcome
from faultlab.engine.plan import Plan
from faultlab.engine.results import Coverage, Diagnosis
from faultlab.manifest import Manifest
from faultlab.manifest.repository import path_in_repository
from graders.run_record import Case, Incident, Left, Role, Scope


@dataclass(frozen=True)
class Settings:
    """What a report needs of the manifest and the options."""

    manifest: str
    scope: Scope
    expects: Mapping[str, str | None] = field(default_factory=dict)
    mail_facts: tuple[str, ...] = ()
    accept: Mapping[str, str] = field(default_factory=dict)
    worker: bool = False
    settle_seconds: float = 0
    only: tuple[str, ...] = ()
    skipped: tuple[str, ...] = ()
    seed: int = 0
    rules: Mapping[str, str] = field(default_factory=dict)
    manifest_in_repository: str = ""
    changed: tuple[str, ...] | None = None
    """The edited functions, if the run tried only the points that run them."""

    @classmethod
    def of(cls, manifest: Manifest, options: Options, scope: Scope, skipped: list[str]) -> "Settings":
        app, facts = manifest.app, manifest.facts
        expects = {name: fact.expect for name, fact in facts.items()}
        mail = tuple(name for name, fact in facts.items() if fact.mail is not None or fact.calls is not None)
        about = (dict(manifest.checks.accept), bool(app.worker), app.settle_seconds)
        more = options.seed, dict(manifest.rules), path_in_repository(manifest.folder / manifest.path.name)
        return cls(str(manifest.path), scope, expects, mail, *about, options.only, tuple(skipped), *more)


@dataclass
class Summary:
    """All but the trials."""

    settings: Settings
    cases: dict[str, Case] = field(default_factory=dict)
    diagnoses: dict[str, Diagnosis] = field(default_factory=dict)
    """By the id of their case."""
    incidents: list[Incident] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    coverage: Coverage = field(default_factory=Coverage)
    suggestion: str = ""
    why_no_calls: str = ""
    why_no_writes: str = ""
    trials: int = 0
    searched: int = 0
    jobs: int = 0
    seconds: float = 0
    isolated: bool = False
    built: bool = False
    finished: bool = False
    left: Left | None = None


class RunLog:
    def __init__(self, summary: Summary) -> None:
        self.summary = summary
        self.roles: dict[str, Role] = {}
        self._outcomes: dict[str, Outcome | bytes] = {}
        self._by_plan: dict[Plan, str] = {}

    def add(self, outcome: Outcome, role: Role) -> None:
        self.roles[outcome.id] = role
        # Nothing is built on these, and a search may be hours long.
        spare = role in ("search", "aside") and outcome.passed and not outcome.verdict.warnings
        self._outcomes[outcome.id] = (
            zlib.compress(pickle.dumps(replace(outcome, footprint=None)), 1) if spare else outcome
        )
        if role in ("build", "story", "support", "sweep", "harsh", "search"):
            self._by_plan[outcome.plan] = outcome.id

    def remove(self, outcome: Outcome) -> None:
        del self.roles[outcome.id], self._outcomes[outcome.id]
        if self._by_plan.get(outcome.plan) == outcome.id:
            del self._by_plan[outcome.plan]

    def revise(self, outcome: Outcome) -> None:
        """The build has been acted on, so a build trial that goes wrong later counts as its story."""
        if self.roles.get(outcome.id) == "build":
            if not outcome.passed:
                self.add(replace(outcome, id=f"{outcome.id}+"), "story")
        elif outcome.id in self.roles:
            self.add(outcome, self.roles[outcome.id])

    def __getitem__(self, id: str) -> Outcome:
        kept = self._outcomes[id]
        return kept if isinstance(kept, Outcome) else pickle.loads(zlib.decompress(kept))

    def __iter__(self) -> Iterator[tuple[Role, Outcome]]:
        return ((role, self[id]) for id, role in self.roles.items())

    def __contains__(self, plan: Plan) -> bool:
        return plan in self._by_plan

    def outcome_of(self, plan: Plan) -> Outcome | None:
        return self[self._by_plan[plan]] if plan in self._by_plan else None

    def of(self, *roles: Role) -> list[Outcome]:
        """Without the clean passes of searches and asides."""
        return [it for id, it in self._outcomes.items() if isinstance(it, Outcome) and self.roles[id] in roles]

    def unexamined(self) -> list[Outcome]:
        """Failures that were asked for, and belong to no case yet."""
        examined = {id for case in self.summary.cases.values() for id in case.members}
        return [it for it in self.of("story", "sweep", "harsh", "search") if it.failed and it.id not in examined]
