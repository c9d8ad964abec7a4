"""A run's verdict and scores, from its record alone."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cached_property

from graders import cases, evidence
from graders.build import judge_build
from graders.history import CalledOut, History, entries, hit, went_through
from graders.references import unjudgeable
from graders.rules.outside import unanswered
from graders.run_record import RunRecord, Trial
from graders.scoring import AXES, Axis, Cell, Score, score, worst
from graders.verdict import Status

_INCIDENTS = {
    "gap in background": ("background work", "The twin lacks {}"),
    "no fresh start": ("the rest of the run", "The app did not start afresh: {}"),
    "broke": (
        "{}",
        "The trial passed, but the app then stopped working until it was started afresh. "
        "The cause may be this trial, an earlier one, or a machine too busy for settle_seconds.",
    ),
}


class Judgement:
    def __init__(self, run: RunRecord) -> None:
        self._run, self._scope = run, run.scope
        self.build = judge_build(run)
        told = {it.story for it in run.of("story", "support") if not it.fault}
        self.trials = {
            id: it
            for id, it in run.trials.items()
            if it.role in ("story", "sweep", "support", "harsh", "search")
            or (it.role == "build" and it.story not in told)
        }
        """Those that the report speaks of. A story that was played again stands in for the build's."""

    @cached_property
    def verdict(self) -> Status:
        new = (id for id in self.findings if id not in self._scope.accepted and not self._run.cases[id].harsh)
        return "fail" if self.build.failed or any(new) else "unknown" if self.unknown else "pass"

    @cached_property
    def doubts(self) -> dict[str, str]:
        """Why a case is no finding, by its id."""
        trials, found = self._run.trials, {}
        for id, case in self._run.cases.items():
            repeats, past = [trials[it].history for it in case.repeats], case.backdated
            if case.concluded and (why := cases.doubt(repeats, trials[past].history if past else None)):
                found[id] = why
            elif self._run.left and not case.concluded:
                found[id] = "It failed, but time ran out before that could be confirmed on a fresh app."
            elif not case.concluded and any(it.kind == "no fresh start" for it in self._run.incidents):
                found[id] = "It failed, but no fresh app could be started to confirm that."
        return found

    @property
    def findings(self) -> list[str]:
        return [id for id in self._run.cases if id not in self.doubts]

    @cached_property
    def counts(self) -> dict[Axis, Score]:
        return {axis: score(self.cells, axis) for axis in AXES}

    @property
    def scores(self) -> dict[str, float | None]:
        scores = {"build": self.build.score, **{str(axis): count.value for axis, count in self.counts.items()}}
        incomplete = [*self._left, *["recovery"] * bool(self._unseen_facts)]
        return scores | {axis: None for axis in incomplete if scores.get(axis) == 1}

    @property
    def _left(self) -> Mapping[str, tuple[str, ...]]:
        return self._run.left.by_axis if self._run.left else {}

    @cached_property
    def cells(self) -> list[Cell]:
        return [*self._story_cells(), *self._fault_cells()] if self.build.passed else []

    def _story_cells(self) -> Iterator[Cell]:
        stories = {it.story: id for id, it in self.trials.items() if it.role == "story"}
        expects = len(self._scope.facts) > len(self._scope.facts_without_expect)
        for id in filter(None, map(stories.get, self._scope.stories)):
            trial, status = self.trials[id], self.status(id)
            tests = expects and evidence.story_could_matter(trial.history, trial.hard_steps, self.acted_on)
            if status and (status != "pass" or tests):
                yield Cell(trial.axis, trial.story, status, 1)

    def _fault_cells(self) -> Iterator[Cell]:
        axes = {it.fault: it.axis for it in self.trials.values()}
        for kind in self._scope.faults:
            statuses, axis = self._by_fault.get(kind, []), axes.get(kind, "recovery")
            unseen = self._unseen_facts and kind == self._scope.database_faults[0]
            if unseen or (statuses and kind in self._left.get(axis, ())):
                statuses = [*statuses, "unknown"]
            # With no facts, these two axes' trials check nothing that their faults could break.
            empty = not self.has_facts and axis in ("reconciliation", "authenticity")
            if statuses and (not empty or "fail" in statuses):
                yield Cell(axis, kind, worst(statuses), len(statuses))

    def status(self, id: str) -> Status | None:
        """What a trial says about its first fault, or about its story. None if it says nothing."""
        trial = self.trials[id]
        if trial.verdict.status == "pass":
            return "pass" if self._could_have_failed(trial) else None
        case = self._case_of.get(id)
        if case is None and self._run.left:
            return "unknown"
        if trial.verdict.status == "unknown" or case is None:
            return trial.verdict.status
        if id in self._run.cases[case].innocent or (trial.by_chance and self._fails_another_cell(case)):
            return None
        return "unknown" if case in self.doubts else "fail"

    def _fails_another_cell(self, case: str) -> bool:
        """Whether it shrank to a fault that fails for certain. To count chance as well would make scores vary."""
        plainer = self._run.trials[self._run.cases[case].smallest]
        alike = (id for id, it in self.trials.items() if it.role == "sweep" and it.fault == plainer.fault)
        return not plainer.by_chance and any(self.status(id) == "fail" for id in alike)

    @cached_property
    def _case_of(self) -> dict[str, str]:
        return {member: id for id, case in self._run.cases.items() for member in case.members}

    def _could_have_failed(self, trial: Trial) -> bool:
        if not trial.fault:
            return went_through(trial.history)
        by_comparison = self._scope.facts_without_expect and self.has_facts and trial.channel != "any"
        if by_comparison and not evidence.compares_after_a_fault(trial.history):
            return False
        return 0 in hit(trial.history) and evidence.could_matter(trial.history, trial.channel, trial.on, self.acted_on)

    @cached_property
    def _by_fault(self) -> dict[str, list[Status]]:
        statuses: dict[str, list[Status]] = {}
        for id, trial in self.trials.items():
            if trial.role == "sweep":
                statuses.setdefault(trial.fault, []).extend([status] if (status := self.status(id)) else [])
        return statuses

    @property
    def idle_faults(self) -> list[str]:
        """Those that were tried and proved nothing."""
        left = {name for names in self._left.values() for name in names}
        return [kind for kind in self._scope.faults if self._by_fault.get(kind) == [] and kind not in left]

    @property
    def grid(self) -> dict[str, dict[str, Status]]:
        found: dict[str, dict[str, list[Status]]] = defaultdict(lambda: defaultdict(list))
        for id, trial in self.trials.items():
            if self.build.passed and trial.role != "search" and (status := self.status(id)):
                found[trial.story][trial.fault].append(status)
        return {story: {kind: worst(seen) for kind, seen in row.items()} for story, row in found.items()}

    @cached_property
    def _clean_stories(self) -> list[History]:
        def clean(trials: list[Trial]) -> list[History]:
            return [
                it.history for it in trials if not it.fault and it.verdict.status == "pass" and went_through(it.history)
            ]

        return clean(self._run.of("story", "support")) or clean(self._run.of("build"))

    @cached_property
    def acted_on(self) -> set[str]:
        """The event types, and the return page, that the app does anything about. Search has no say in it."""
        in_sight = evidence.worked_on(it.history for it in self.trials.values() if it.role != "search")
        needless = any(it.verdict.status == "pass" for it in self._run.of("without events"))
        return in_sight if needless else in_sight | evidence.types_with_later_work(self._clean_stories)

    @cached_property
    def unjudged_facts(self) -> dict[str, str]:
        second_runs = [it.history for it in self._run.of("second run")]
        return unjudgeable(self._scope.facts_without_expect, self._clean_stories, second_runs) if second_runs else {}

    @property
    def has_facts(self) -> bool:
        return len(self._scope.facts) > len(self.unjudged_facts)

    @cached_property
    def _unseen_facts(self) -> list[str]:
        """Facts that the app keeps in a database whose writes could not be failed, if that was asked for."""
        scope = self._scope
        if not (self.build.passed and (scope.database or scope.host_ports) and scope.database_faults):
            return []
        stories = (it for it in self.trials.values() if not it.fault and it.verdict.status != "fail")
        return sorted({fact for story in stories for fact in evidence.unseen_writes(story.history)})

    @property
    def untried(self) -> dict[str, str]:
        """By axis, what its score leaves out for this app."""
        if self._run.left:
            return dict.fromkeys(self._left, "time ran out")
        if not (self._run.finished and self._scope.database_faults and self.counts["recovery"].applicable):
            return {}
        if not any(map(self._by_fault.get, self._scope.database_faults)):
            return {"recovery": "no database fault was tried"}
        return {"recovery": "no fault was tried behind host_ports"} if self._scope.host_ports else {}

    @cached_property
    def nothing_applied(self) -> bool:
        """A harsh fault, or a story that was asked for by itself, is something even though it is no cell."""
        stories = [it for it in self._run.of("story") if went_through(it.history) and not self._scope.names_faults]
        judged = self.cells or stories or self._run.of("harsh") or self.doubts or any(self._reasons())
        return self._run.finished and self.build.passed and not (judged or self._scope.build_only)

    @cached_property
    def unknown(self) -> list[tuple[str, str]]:
        """What could not be judged, and why. Each reason stands once, but for failures, whose titles are sentences."""
        names: dict[str, list[str]] = defaultdict(list)
        for what, why in self._reasons():
            names[why].append(what)
        if self.nothing_applied:
            names["What was selected does not apply to this app, or needs facts."].append("everything but the build")
        cases = self._run.cases
        doubted = dict.fromkeys((cases[id].title, why) for id, why in self.doubts.items() if not cases[id].harsh)
        return [*doubted, *((", ".join(dict.fromkeys(what)), why) for why, what in names.items())]

    def _reasons(self) -> Iterator[tuple[str, str]]:
        yield from self.build.unknown
        yield from ((f"the fact {name}", why) for name, why in self.unjudged_facts.items())
        for incident in self._run.incidents:
            if words := _INCIDENTS.get(incident.kind):
                yield words[0].format(incident.detail), words[1].format(incident.detail)
        if unseen := ", ".join(self._unseen_facts):
            why = f"Recovery is unknown: {unseen} changed with no database write seen, so none was failed."
            yield self._scope.database_faults[0], f"{why} {self._run.why_no_writes}"
        for trial in self.trials.values():
            yield from ((trial.name, why) for why in trial.verdict.unknown if trial.role not in ("harsh", "build"))
            calls = entries(trial.history, CalledOut) if trial.role != "harsh" else ()
            refused = (it for it in calls if it.ending == "refused" and not it.signing_up)
            yield from (("the payment's path", unanswered(it)) for it in refused)
        if left := self._run.left:
            yield from ((axis, f"Left when time ran out: {', '.join(names)}.") for axis, names in self._left.items())
            trials = f", with {left.trials} of the sweep's trials to go" if left.trials else ""
            yield "the rest of the run", f'Its {left.seconds:g} s ran out in the phase "{left.phase}"{trials}.'
        elif not self._run.finished:
            yield "the rest of the run", "The run was interrupted."
