"""Chooses the sweep's trials: each fault at each point, like points merged, within a stated cap."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence, Set
from dataclasses import dataclass, field, replace
from itertools import filterfalse, takewhile, zip_longest

from faultlab.engine.outcome import Outcome
from faultlab.engine.plan import Plan
from faultlab.engine.planning.entry import Entry, Likeness
from faultlab.engine.planning.near_failures import near_failures
from faultlab.engine.planning.pruning import Pruning
from faultlab.engine.results import Coverage
from faultlab.faults.api.at_call import AtCall
from faultlab.faults.crashes.crash import Crash
from faultlab.faults.fault import Candidate, Fault
from faultlab.faults.points import Abilities, StoryPoints
from faultlab.manifest import Manifest
from faultlab.stories import STEP_KINDS
from graders.history import Lifted

MOST_TRIALS = 600
MOST_RESTARTS = 36
_POINTS_FOR_ONE_PROCESS = 3


def cap_for(manifest: Manifest) -> int:
    """Half as many where every trial starts a process for a step or a fact."""
    in_steps = any(request.run for step in manifest.steps.values() for request in step)
    return MOST_TRIALS // 2 if in_steps or any(fact.run for fact in manifest.facts.values()) else MOST_TRIALS


@dataclass
class Sweep:
    can: Abilities
    harsh: bool
    most: int | None = MOST_TRIALS
    """None lifts every cap."""
    coverage: Coverage = field(default_factory=Coverage)
    uncovering: dict[Hashable, Fault] = field(default_factory=dict)
    """By a story's steps, a fault that it survives and that uncovers others, such as a missing return visit."""
    looks_later: bool = True
    """Whether faults' trials keep the steps that only read the facts at a later date."""
    pruning: Pruning | None = None
    is_wanted: Callable[[Entry], bool] = bool
    is_due: Callable[[Entry], bool] = lambda _: False
    """Whether it must be tried, whatever else is."""
    _seen: set[Hashable] = field(default_factory=set)
    _capped: list[Entry] = field(default_factory=list)

    def points(self, outcome: Outcome) -> StoryPoints:
        """The purchase that may follow a fault is no part of the plan, and offers none."""
        history = tuple(takewhile(lambda it: not isinstance(it, Lifted), outcome.history))
        return StoryPoints(outcome.plan.steps, history, self.can)

    def note_uncovering(self, tried: Iterable[Outcome]) -> None:
        self.uncovering |= {it.plan.steps: it.plan.faults[0] for it in tried if it.passed}

    def entries(self, kinds: Iterable[type[Fault]], baselines: Sequence[Outcome]) -> list[Entry]:
        """In the order in which to run them: every fault's best point, then every fault's second best."""
        stories = [self.points(outcome) for outcome in baselines if outcome.plan.story.swept]
        heeded = [replace(it, ignored=self.pruning.ignored) for it in stories] if self.pruning else stories
        unlike = [
            entry for kind in kinds for pair in zip(stories, heeded, strict=True) for entry in self._unlike(kind, *pair)
        ]
        wanted = list(filter(self.is_wanted, unlike))
        self.coverage.unchanged += len(unlike) - len(wanted)
        due, wanted = list(filter(self.is_due, wanted)), list(filterfalse(self.is_due, wanted))
        needed = self.pruning.keep(wanted) if self.pruning else wanted
        self.coverage.pruned += len(wanted) - len(needed)
        kept = [*due, *self._in_order(needed)]
        return [*kept, *self._of_one_process(kept)]

    def taken_back(self, acted_on: Set[str], troubled: Iterable[Entry], proved_nothing: Iterable[Entry]) -> list[Entry]:
        """Pruned entries that the trials so far have shown to be needed."""
        back = self.pruning.take_back(acted_on, troubled, proved_nothing) if self.pruning else []
        self.coverage.pruned -= len(back)
        return self._in_order(back)

    def taken_back_near(self, failed: Sequence[Entry]) -> list[Entry]:
        """Pruned and capped entries in the handlers that have failed."""
        pruned = self.pruning.restore(set(near_failures(self.pruning.left_out, failed))) if self.pruning else []
        capped = near_failures(self._capped, failed)
        back = set(capped)
        self._capped = [it for it in self._capped if it not in back]
        self.coverage.pruned -= len(pruned)
        self.coverage.capped -= len(capped)
        return self._in_order([*pruned, *capped])

    def _in_order(self, entries: Sequence[Entry]) -> list[Entry]:
        # Each of the manifest's own stories has its own share, so that the built-in ones cannot crowd it out.
        shares = defaultdict(list)
        for entry in entries:
            shares[type(entry.fault), entry.own_story].append(entry)
        queues = [_spread(share)[: self.most and kind.most] for (kind, _), share in shares.items()]
        ordered = [entry for round in zip_longest(*queues) for entry in round if entry is not None]
        within = set(ordered)
        self._capped += [it for it in entries if it not in within]
        self.coverage.capped += len(entries) - len(ordered)
        return self.within_cap(sorted(ordered, key=lambda entry: entry.plan.restarts))

    def _of_one_process(self, entries: Sequence[Entry]) -> list[Entry]:
        """Each crash's best points again, for each process alone. Only the first instance has the points."""
        names = [it for it in self.can.processes if it == "server" or it.startswith("worker")]
        taken: Counter[str] = Counter()
        found = []
        for entry in entries if len(self.can.processes) > 1 else ():
            if isinstance(crash := entry.fault, Crash) and entry.plan.flow.has_customers:
                taken[crash.kind] += 1
                for name in names if taken[crash.kind] <= _POINTS_FOR_ONE_PROCESS else ():
                    plan = entry.plan.having(replace(crash, process=name), *entry.plan.faults[1:])
                    found.append(replace(entry, plan=plan))
        self.coverage.points += len(found)
        return found

    def _unlike(self, kind: type[Fault], story: StoryPoints, heeded: StoryPoints) -> Iterator[Entry]:
        """`heeded` is the story without the events that the app ignores."""
        can_matter = {it.fault for it in kind.sweep(heeded)} if heeded.ignored else None
        for candidate in kind.sweep(story):
            if candidate.harsh and not self.harsh:
                continue
            fault, place = candidate.fault, candidate.place
            is_idle = can_matter is not None and fault not in can_matter
            for entry in self.plans_for(candidate, story):
                self.coverage.points += 1
                uncovered = any(it.uncovers for it in entry.plan.faults)
                if (
                    alike := (kind.kind, entry.plan.flow, entry.own_story, place.alike, uncovered, is_idle)
                ) in self._seen:
                    self.coverage.merged += 1
                    continue
                self._seen.add(alike)
                yield (
                    replace(entry, likeness=Likeness.of(candidate, heeded, is_idle=is_idle)) if self.pruning else entry
                )

    def plans_for(self, candidate: Candidate, story: StoryPoints) -> Iterator[Entry]:
        """With the return visit, and without it where it could hide what the fault did."""
        fault, plan = candidate.fault, Plan(story.steps, (candidate.fault, *candidate.helpers))
        if not (self.looks_later or fault.uncovers):
            plan = plan.cut_to(tuple(step for step in plan.steps if not step.kind.only_looks))
        if candidate.ends:
            plan = plan.until(fault.step)
        rank = candidate.place.rank + (not story.matters(fault.step) and not plan.action(fault.step).startswith("own:"))
        touched = {it.step for it in plan.faults}
        meets_page = "" in touched or bool(touched & set(story.visits()))
        work = candidate.place.work
        in_request = work is not None and story.is_request(work.cause)
        cause = work.cause if work else fault.on if fault.on in story.news(fault.step) else ""
        entry = Entry(plan, rank, candidate.harsh, candidate.ends, fault.outlasts_retries and in_request, cause=cause)
        if meets_page and story.steps in self.uncovering and not fault.needs_return and not candidate.place.on_return:
            uncovered = plan.having(*plan.faults, self.uncovering[story.steps])
            yield replace(entry, plan=uncovered, rank=rank + (not fault.disrupts), return_page=False)
            rank += fault.disrupts
        yield replace(entry, rank=rank, return_page=meets_page or fault.needs_return or None)

    def within_cap(self, entries: Iterable[Entry]) -> list[Entry]:
        taken: Counter[Hashable] = Counter()
        kept = []
        for entry in entries:
            flow, restarts = entry.plan.flow, entry.plan.restarts
            budget = flow if flow.most_trials else (restarts, bool(entry.own_story))
            taken[budget] += 1
            if self.most is None or taken[budget] <= (flow.most_trials or (MOST_RESTARTS if restarts else self.most)):
                kept.append(entry)
            else:
                self._capped.append(entry)
                self.coverage.capped += 1
        return kept

    def in_recovery_code(
        self, kinds: Iterable[type[Fault]], baselines: Sequence[Outcome], outcomes: Iterable[Outcome]
    ) -> list[Entry]:
        """Faults at calls that the app makes only after another fault."""
        known = {call.route for outcome in baselines for call, _ in self.points(outcome).calls()}
        entries = []
        for outcome in outcomes:
            story = self.points(outcome)
            fresh = {call.route for call, _ in story.calls()} - known
            known |= fresh
            for kind in (it for it in kinds if fresh and issubclass(it, AtCall)):
                found = (it.fault for it in kind.sweep(story) if it.fault.on in fresh and not it.harsh)
                for fault in {fault.on: fault for fault in reversed(list(found))}.values():
                    entries.append(Entry(outcome.plan.having(fault, *outcome.plan.faults)))
        wanted = list(filter(self.is_wanted, entries))
        self.coverage.points += len(entries)
        self.coverage.unchanged += len(entries) - len(wanted)
        return self.within_cap(sorted(wanted, key=lambda entry: entry.plan.restarts))


def _spread(entries: list[Entry]) -> list[Entry]:
    """Best first, and among equals one point of each step before a second of any. Paying gets three turns."""
    turns: dict[int, Counter[str]] = defaultdict(Counter)
    paying = {name for name, kind in STEP_KINDS.items() if kind.pays}

    def place(entry: Entry) -> tuple[int, int]:
        action = entry.plan.action(entry.fault.step)
        turns[entry.rank][action] += 1
        return entry.rank, (turns[entry.rank][action] - 1) // (3 if action in paying else 1)

    return sorted(entries, key=place)
