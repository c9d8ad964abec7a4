"""Everything that a run has seen so far, and the report that follows from it."""

import time
from collections import defaultdict
from collections.abc import Iterator

from faultlab.engine.baseline import Build
from faultlab.engine.describing import circumstances, describe, title
from faultlab.engine.footprint import Footprint
from faultlab.engine.ids import causes, former_ids, identity
from faultlab.engine.inquest import Case, Inquest, seems_like
from faultlab.engine.options import Options, Selection
from faultlab.engine.plan import Plan
from faultlab.engine.pool import Pool
from faultlab.engine.results import Finding, Report, Reproduced, Unknown
from faultlab.engine.sweep import Coverage, Entry
from faultlab.engine.trial import Outcome
from faultlab.faults import FAULTS
from faultlab.faults.services.at_moment import AtMoment
from faultlab.manifest import Manifest
from graders.evidence import could_matter, story_could_matter, unseen_writes, worked_on
from graders.scoring import AXES, Axis, Cell, score, worst
from graders.verdict import Status

_NO_FACTS = (
    "No fact could be used, so only the money rules were checked: that one request never charges, "
    "refunds or subscribes twice. Add [facts] to check what the app believes."
)
_BROKE = (
    "The trial passed, but the app then stopped working until it was started afresh. "
    "The cause may be this trial, an earlier one, or a machine too busy for settle_seconds."
)


class Ledger:
    def __init__(self, manifest: Manifest, options: Options, selection: Selection) -> None:
        self._manifest, self._options, self._selection = manifest, options, selection
        self._began = time.monotonic()
        self.pool: Pool | None = None
        self.inquest: Inquest | None = None
        self.build = Build()
        self.outcomes: dict[Plan, Outcome] = {}
        self.swept: list[Entry] = []
        self.unasked: list[Entry] = []
        """Run only to learn what can be stacked on them."""
        self.searched: list[Entry] = []
        self.coverage = Coverage()
        self.unknown: list[Unknown] = []
        self.notes: list[str] = []
        self.suggestion = self.why_no_writes = ""
        self.acts_later_on: set[str] = set()
        self._acted_on: set[str] = set()
        self.isolated = self.finished = False

    def is_asked_for(self, plan: Plan) -> bool:
        if not plan.faults:
            return self._selection.scores(plan.story)
        return all(entry.plan != plan for entry in self.unasked)

    def unexamined(self) -> list[Outcome]:
        failures = (it for it in self.outcomes.values() if it.failed and self.is_asked_for(it.plan))
        return [it for it in failures if not (self.inquest and self.inquest.case_of(it))]

    def acted_on(self) -> set[str]:
        """The event types, and the return page, that the app does anything about. Search has no say in it."""
        searched = {entry.plan for entry in self.searched}
        return self.acts_later_on | worked_on(it.history for plan, it in self.outcomes.items() if plan not in searched)

    def report(self) -> Report:
        self._acted_on = self.acted_on()
        cells = list(self._cells()) if self.build.passed else []
        counts = {axis: score(cells, axis) for axis in AXES}
        cases = self.cases()
        findings = self._findings([case for case in cases if case.doubt is None])
        scores = {"build": self.build.score, **{str(axis): count.value for axis, count in counts.items()}}
        if self._unseen_facts() and scores["recovery"] == 1:
            scores["recovery"] = None
        unknown = self._unknown(cases, cells)
        failed = self.build.failure is not None or any(it.tier == "core" and not it.accepted for it in findings)
        return Report(
            verdict="fail" if failed else "unknown" if unknown else "pass",
            scores=scores,
            trials=self.pool.trials if self.pool else 0,
            seconds=round(time.monotonic() - self._began, 1),
            findings=sorted(findings, key=lambda it: it.tier),
            unknown=unknown,
            manifest=str(self._manifest.path),
            build_failure=self.build.failure,
            warnings=self._warnings(),
            notes=[*self.notes, *self._notes(cases, findings)],
            suggestion=self.suggestion,
            money_only=self.build.passed and not self._has_facts,
            only=list(self._options.only),
            skipped=self._selection.skipped,
            counts={str(axis): count for axis, count in counts.items()},
            untried=self._untried() if counts["recovery"].applicable else {},
            cells=cells,
            coverage=self.coverage,
            grid=self._grid(),
            searched=len(self.searched),
            seed=self._options.seed,
            jobs=len(self.pool.benches) if self.pool else 0,
            isolated=self.isolated,
            interrupted=not self.finished,
            footprints=self._footprints(cases, findings),
        )

    def _footprints(self, cases: list[Case], findings: list[Finding]) -> dict[str, Footprint]:
        told = {it.plan: it for it in self.build.outcomes} | self.outcomes
        stories = [*self._selection.plain, *self._selection.stories]
        shown = {it.name: told[plan] for it in stories if (plan := Plan(it.steps)) in told}
        certain = (case for case in cases if case.doubt is None)
        shown |= {finding.id: _example(case) for finding, case in zip(findings, certain, strict=True)}
        return {name: it.footprint for name, it in shown.items() if it.footprint}

    @property
    def _has_facts(self) -> bool:
        return bool(self._manifest.facts.keys() - (self.pool.habits.unjudged if self.pool else set()))

    def _status(self, outcome: Outcome) -> Status | None:
        """What the trial says about its first fault, or about its story. None if it says nothing."""
        if outcome.verdict.status == "unknown":
            return "unknown"
        if not outcome.failed:
            return "pass" if self._could_have_failed(outcome) else None
        case = self.inquest.case_of(outcome) if self.inquest else None
        if self.inquest and outcome.plan in self.inquest.innocent:
            return None
        return "unknown" if case and case.doubt else "fail"

    def _could_have_failed(self, outcome: Outcome) -> bool:
        if not outcome.plan.faults:
            return outcome.applies
        fault = outcome.plan.faults[0]
        return 0 in outcome.hit and could_matter(outcome.history, fault.channel, fault.on, self._acted_on)

    def _database_faults(self) -> list[str]:
        return [fault.kind for fault in self._selection.faults if issubclass(fault, AtMoment)]

    def _unseen_facts(self) -> list[str]:
        """Facts that the app keeps in a database whose writes could not be faulted, if that was asked for."""
        app = self._manifest.app
        if not (self.build.passed and (app.database or app.host_ports) and self._database_faults()):
            return []
        stories = (self.outcomes.get(Plan(story.steps)) for story in (*self._selection.plain, *self._selection.stories))
        return sorted({fact for it in stories if it and not it.failed for fact in unseen_writes(it.history)})

    def _untried(self) -> dict[str, str]:
        if not self.finished or not self._database_faults():
            return {}
        if not any(map(self._by_fault().get, self._database_faults())):
            return {"recovery": "no database fault was tried"}
        return {"recovery": "no fault was tried behind host_ports"} if self._manifest.app.host_ports else {}

    def _by_fault(self) -> dict[str, list[Status]]:
        """Empty for a fault that was tried and proved nothing."""
        statuses: dict[str, list[Status]] = {}
        for entry in self.swept:
            if not entry.harsh and (outcome := self.outcomes.get(entry.plan)):
                status = self._status(outcome)
                statuses.setdefault(entry.fault.kind, []).extend([status] if status else [])
        return statuses

    def _cells(self) -> Iterator[Cell]:
        expects = any(fact.expect is not None for fact in self._manifest.facts.values())
        for story in filter(self._selection.scores, self._selection.stories):
            outcome = self.outcomes.get(Plan(story.steps))
            status = self._status(outcome) if outcome else None
            if outcome and status and (status != "pass" or (story.hard and expects and self._is_a_test(outcome))):
                yield Cell(story.axis, story.name, status, 1)
        statuses = self._by_fault()
        if self._unseen_facts():
            statuses.setdefault(self._database_faults()[0], []).append("unknown")
        for kind in filter(statuses.get, FAULTS):
            axis: Axis = FAULTS[kind].axis
            # With no facts, these two axes' trials check nothing that their faults could break.
            empty = not self._has_facts and axis in ("reconciliation", "authenticity")
            if not empty or "fail" in statuses[kind]:
                yield Cell(axis, kind, worst(statuses[kind]), len(statuses[kind]))

    def _is_a_test(self, story: Outcome) -> bool:
        plain = next(it.steps for it in self._selection.plain if it.flow == story.plan.flow)
        own = {step.name for step in story.plan.steps if step not in plain}
        return story_could_matter(story.history, own, self._acted_on)

    def cases(self) -> list[Case]:
        """With failures that an interruption left unexamined, as provisional."""
        cases = dict(self.inquest.cases) if self.inquest else {}
        harsh = {entry.plan for entry in self.swept if entry.harsh}
        for outcome in self.unexamined():
            cases.setdefault(identity(outcome), Case(outcome, outcome.plan in harsh))
        return list(cases.values())

    def _findings(self, cases: list[Case]) -> list[Finding]:
        findings = list(map(self._finding, cases))
        for place, (case, finding) in enumerate(zip(cases, findings, strict=True)):
            earlier = zip(cases[:place], findings, strict=False)
            leading = ((it, led) for it, led in earlier if not (led.like or led.accepted) and led.tier == finding.tier)
            finding.like = next((led.id for it, led in leading if seems_like(it.smallest, case.smallest)), "")
        return findings

    def _finding(self, case: Case) -> Finding:
        finding = describe(_example(case), self._manifest, harsh=case.harsh)
        finding.reproduced = Reproduced(failed=len(case.failures), of=len(case.repeats))
        finding.accepted = self._manifest.checks.accept.get(finding.id)
        finding.also = sorted({_label(it.plan, case) for it in case.members} - {_label(case.smallest.plan, case)})
        return finding

    def _unknown(self, cases: list[Case], cells: list[Cell]) -> list[Unknown]:
        where: dict[str, list[str]] = defaultdict(list)
        for item in (*self.build.unknown, *self.unknown):
            where[item.why].append(item.what)
        if unseen := self._unseen_facts():
            why = f"Recovery is unknown: {', '.join(unseen)} changed with no database write seen, so none was failed."
            where[f"{why} {self.why_no_writes}"].append(self._database_faults()[0])
        harsh = {entry.plan for entry in self.swept if entry.harsh}
        for plan, outcome in self.outcomes.items():
            for why in outcome.verdict.unknown if plan not in harsh else ():
                where[why].append(plan.faults[0].kind if plan.faults else plan.story.name)
        for case in cases:
            if case.doubt and not case.harsh:
                where[case.doubt].append(title(case.smallest) if case.smallest.failed else "a provisional finding")
        for plan in self.pool.broke_after if self.pool else ():
            where[_BROKE].append(" and ".join([plan.story.name, *(fault.kind for fault in plan.faults)]))
        if not self.finished:
            where["The run was interrupted."].append("the rest of the run")
        elif self.build.passed and not (cells or where or self._judged_something_else()):
            where["What was selected does not apply to this app, or needs facts."].append("everything but the build")
        return [Unknown(what=", ".join(dict.fromkeys(names)), why=why) for why, names in where.items()]

    def _judged_something_else(self) -> bool:
        """A harsh fault, or a story that was asked for by itself. Neither need be a cell."""
        outcomes = (self.outcomes.get(Plan(story.steps)) for story in self._selection.stories)
        told = not self._selection.names_faults and any(it and it.applies for it in outcomes)
        return told or any(entry.harsh for entry in self.swept)

    def _warnings(self) -> list[str]:
        """Each once, with the plainest trial that gave it."""
        told: dict[str, str] = {}
        for outcome in sorted(self.outcomes.values(), key=lambda it: (len(causes(it.plan)), len(it.plan.steps))):
            for text in outcome.verdict.warnings:
                told.setdefault(text, f"{text.rstrip('.')}. {circumstances(outcome, exited='restarted' in text)}")
        return sorted(told.values())

    def _notes(self, cases: list[Case], findings: list[Finding]) -> Iterator[str]:
        unmatched = self._manifest.checks.accept.keys() - {finding.id for finding in findings}
        replacements: dict[str, list[str]] = defaultdict(list)
        for case, finding in zip((it for it in cases if it.doubt is None), findings, strict=True):
            for id in former_ids(case.smallest, unmatched) if not finding.accepted else ():
                replacements[id].append(f"{finding.id} ({finding.title})")
        for id in sorted(unmatched):
            if id in replacements:
                which = "those that you meant" if len(replacements[id]) > 1 else "this, if it is what you meant"
                now = "; ".join(replacements[id])
                yield f"{id} is an id of an earlier release. Under [checks.accept], replace it with {which}: {now}."
            elif self.build.passed and self.finished and not self._options.only:
                yield f"{id} is accepted under [checks], but was not found. If it is fixed, remove it there."
        if self._options.only:
            yield f"This is a partial run, of only {', '.join(self._options.only)}."
        if idle := [kind for kind, statuses in self._by_fault().items() if not statuses]:
            yield f"Not scored, since they did not fire, or could not have failed in this app: {', '.join(idle)}."
        if self.build.passed and not self._has_facts:
            yield _NO_FACTS
        for plan, outcome in self.outcomes.items():
            if outcome.failed and not self.is_asked_for(plan):
                yield f"Outside --only, and so not examined: {title(outcome)}."

    def _grid(self) -> dict[str, dict[str, Status]]:
        found: dict[str, dict[str, list[Status]]] = defaultdict(lambda: defaultdict(list))
        searched = {entry.plan for entry in self.searched}
        for plan, outcome in self.outcomes.items():
            if plan not in searched and (status := self._status(outcome)):
                found[plan.story.name][plan.faults[0].kind if plan.faults else ""].append(status)
        return {story: {kind: worst(seen) for kind, seen in row.items()} for story, row in found.items()}


def _example(case: Case) -> Outcome:
    alike = (it for it in case.failures if identity(it) == identity(case.smallest) and it.all_fired)
    return next(alike, case.smallest)


def _label(plan: Plan, case: Case) -> str:
    """A failure by its fault or story, with its point where that is all that sets it apart."""
    if not plan.faults:
        return plan.story.name
    fault = causes(plan)[0]
    same_kind = any(it.kind == fault.kind for it in case.smallest.plan.faults)
    return f"{fault.kind} ({fault.on or fault.step or 'every step'})" if same_kind else fault.kind
