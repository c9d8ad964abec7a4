"""Runs the sweep: packs it into few trials, and tries alone whatever did not pass in company."""

from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cached_property

from faultlab.engine.abridging import AbridgingRunner
from faultlab.engine.early_trials import care_for
from faultlab.engine.memory.record import mark_of
from faultlab.engine.outcome import PACK, QUICK, Outcome
from faultlab.engine.plan import Plan
from faultlab.engine.planning.entry import Entry
from faultlab.engine.planning.packing import Pack, apart, packs_of
from faultlab.engine.planning.sweep import Sweep
from faultlab.engine.results import TrialEnded
from faultlab.engine.triage.reporting import judge
from faultlab.engine.trial.story_time import follows_story
from graders.history import Called, entries, fired, hit
from graders.run_record import Role

# With --time, so many of each fault's best points are tried before the rest of any.
_BEST_POINTS = 3
_PHASES = ("First", "Sweep", "Time", "Restarts")


class SweepRunner(AbridgingRunner):
    _sweep: Sweep
    _stories: list[Outcome]
    """Those that passed with no fault."""
    _untried: set[Entry] | None = None
    """None until the sweep is planned."""
    _pace = 0.0
    """Zero unless the app works in the background."""

    @cached_property
    def _packed(self) -> dict[str, dict[Entry, Outcome]]:
        """By the id of a trial that carried several entries, those that it passed."""
        return {}

    @cached_property
    def _suspects(self) -> set[Entry]:
        """Those that did not pass in company."""
        return set()

    @cached_property
    def _seen_alone(self) -> set[str]:
        """The routes and warnings of trials that had one fault or none."""
        return {it for story in self._stories for it in _marks_of(story)}

    async def _run_sweep(self, found: list[Entry]) -> None:
        self._untried = set(found)
        best, rest = _best_and_rest(found) if self.options.time is not None else ([], found)
        await self._try_in_phases(best, "Likeliest ")
        await self._try_in_phases(rest)
        for back in () if self.options.sample else self._further_rounds(found):
            found = [*found, *back]
            self._untried.update(back)
            await self._try_in_phases(back, "Further ")
        passed = (it for entry in found if not entry.harsh and (it := self.log.outcome_of(entry.plan)) and it.passed)
        survived = [it for it in passed if it.all_fired and not it.in_company]
        further = self._sweep.in_recovery_code(self.selection.faults, self._stories, survived)
        self._untried.update(further)
        await self._try("Recovery code", apart(further))

    def _further_rounds(self, tried: list[Entry]) -> Iterator[list[Entry]]:
        """Left-out entries that are needed after all. Each round must be tried before the next is asked for."""
        while back := self._taken_back(tried):
            yield back
            tried = [*tried, *back]
        yield self._sweep.taken_back_near(list(filter(self._has_failed, tried)))

    def _has_failed(self, entry: Entry) -> bool:
        outcome = self.log.outcome_of(entry.plan)
        return bool(outcome and outcome.failed and not entry.harsh and not self._seems_accepted(outcome))

    def _taken_back(self, tried: list[Entry]) -> list[Entry]:
        outcomes = {it: outcome for it in tried if (outcome := self.log.outcome_of(it.plan))}
        troubled = (it for it, outcome in outcomes.items() if not outcome.passed)
        missed = (it for it, outcome in outcomes.items() if outcome.passed and 0 not in hit(outcome.history))
        # An accepted failure must hide no other.
        accepted = (it for it, outcome in outcomes.items() if outcome.failed and self._seems_accepted(outcome))
        # Only a paced trial shows which event work in the background is for.
        acted_on = set() if self._pace else judge(self.log).acted_on
        return self._sweep.taken_back(acted_on, troubled, [*missed, *accepted])

    async def _try_in_phases(self, found: list[Entry], prefix: str = "") -> None:
        phases: dict[str, list[Pack]] = {it: [] for it in _PHASES}
        first = {it for it in found if it.fault.kind == self.options.first}
        again = {mark: it for it in reversed(found) if (mark := mark_of(it.plan)) in self._memory.troubles}.values()
        phases["First"] = [
            *apart(it for it in found if it in again),
            *self._packs([it for it in found if it in first]),
        ]
        for pack in self._packs([it for it in found if it not in first and it not in again]):
            phases[self._phase_of(pack.plan)].append(pack)
        # A repeat is watched for a whole deadline, which should be over by the time that the app is restarted.
        phases["Sweep"].sort(key=lambda pack: not any(it.fault.repeats for it in pack.members))
        phases["Sweep"].sort(key=lambda pack: self._reversals.isdisjoint(pack.members))
        if phases["Sweep"] and not prefix:
            # So that a bug which only a crash reveals does not wait for the end.
            best = {pack.members[0].fault.kind: pack for pack in reversed(phases["Restarts"])}
            phases["Sweep"][:0] = early = [it for it in phases["Restarts"] if best[it.members[0].fault.kind] is it]
            phases["Restarts"] = [it for it in phases["Restarts"] if it not in early]
            if self.options.time is None:
                # Their failures take longest to confirm, and the rest of the sweep can go on meanwhile.
                middle = max(len(early), len(phases["Sweep"]) // 2)
                phases["Sweep"][middle:middle] = phases.pop("Restarts")
        for phase, packs in phases.items():
            # A failure's follow-up takes longest, and goes on beside the sweep.
            packs.sort(key=lambda pack: not any(map(self._is_likely_to_fail, pack.members)))
            await self._try(f"{prefix}{phase}".capitalize(), packs)
            if packs and self.pool.profile.lag:
                await self.pool.review()
        if found:
            await self._review_packs()

    def _packs(self, found: list[Entry]) -> list[Pack]:
        # Search builds on how the app answered each error by itself.
        alone = {it for it in found if self.options.exhaustive or (self.options.search and it.plan.disrupts)}
        packs = [*packs_of([it for it in found if it not in alone]), *apart(it for it in found if it in alone)]
        order = {entry: place for place, entry in enumerate(found)}
        return sorted(packs, key=lambda pack: min(map(order.__getitem__, pack.members)))

    def _phase_of(self, plan: Plan) -> str:
        """Trials that move the clock run apart, since earlier trials' customers cannot be watched after that."""
        may_wait = plan.disrupts and bool(self.manifest.app.worker or self.pool.shortcuts.needs_time)
        moves = may_wait or follows_story(plan, self.pool.profile, QUICK)
        return "Restarts" if plan.restarts else "Time" if moves else "Sweep"

    async def _try(self, phase: str, packs: list[Pack], role: Role = "sweep") -> None:
        if packs:
            self._begin(phase, sum(len(it.members) for it in packs))
            await self._work_through(iter(packs), lambda pack: self._attempt(pack.members, role))

    async def _attempt(self, members: list[Entry], role: Role = "sweep") -> None:
        waiting = [it for it in members if not self._settle_without_trial(it)]
        if len(waiting) == 1:
            outcome = await self._run_alone(waiting[0], "harsh" if waiting[0].harsh else role)
            self._seen_alone.update(_marks_of(outcome) if outcome.passed else ())
            self._count(waiting[0], outcome)
        elif likely := [it for it in waiting if self._is_likely_to_fail(it)]:
            await self._attempt_each([*([it] for it in likely), [it for it in waiting if it not in likely]])
        elif waiting and len(packs := packs_of(waiting)) > 1:
            await self._attempt_each(it.members for it in packs)
        elif waiting:
            await self._attempt_together(packs[0])

    async def _run_alone(self, entry: Entry, role: Role) -> Outcome:
        if self._may_abridge(entry) and entry not in self._suspects and not self._is_likely_to_fail(entry):
            return await self._run_abridged_first(entry.plan, role)
        return await self._run(entry.plan, role, care_for(entry.plan))

    def _is_likely_to_fail(self, entry: Entry) -> bool:
        story = self.log.outcome_of(entry.plan.story_alone)
        return self._ruled_out.includes_a_failure(entry.plan, story, self._sweep.can)

    async def _attempt_each(self, groups: Iterable[list[Entry]]) -> None:
        await self.pool.each(groups, self._attempt)

    async def _attempt_together(self, pack: Pack) -> None:
        """A trial of several can only pass them. Anything else is decided by a trial of one."""
        whole = await self._run(pack.plan, "aside", PACK)
        uncompared = pack.uncompared(whole, self.pool.profile.references)
        # A new call or warning must be put down to the fault that brought it.
        is_plain_pass = whole.passed and whole.applies and not uncompared and _marks_of(whole) <= self._seen_alone
        own = {it: pack.outcome_for(it, whole) for it in pack.members if is_plain_pass}
        passed = self._packed[whole.id] = {entry: it for entry, it in own.items() if it.passed and it.all_hit}
        for entry, outcome in passed.items():
            self.log.add(outcome, "sweep")
            self._count(entry, outcome)
        rest = [it for it in pack.members if it not in passed]
        if is_plain_pass:
            unfired = [it for it in rest if passed and 0 not in fired(own[it].history)]
            alone = [it for it in rest if it not in unfired]
        else:
            alone = pack.suspects(whole, uncompared)
        self._suspects.update(alone)
        await self._attempt_each([*([it] for it in alone), [it for it in rest if it not in alone]])

    async def _review_packs(self) -> None:
        """Right must stay right. If it did not, the pack's members have not passed after all."""
        await self.pool.review()
        undone = [self._packed.pop(id) for id in list(self._packed) if not self.log[id].passed]
        self._packed.clear()
        again = {entry: outcome for passed in undone for entry, outcome in passed.items()}
        for entry, outcome in again.items():
            self.log.remove(outcome)
            self.log.summary.coverage.tried -= 1
            self.log.summary.coverage.fired -= 1
            if self._untried is not None:
                self._untried.add(entry)
        if again:
            await self._try("One by one", apart(again))
            await self.pool.review()

    def _settle_without_trial(self, entry: Entry) -> bool:
        plan, outcome = entry.plan, self.log.outcome_of(entry.plan)
        is_settled = outcome or self._ruled_out.covers(plan, self.log.outcome_of(plan.story_alone), self._sweep.can)
        if is_settled:
            self._count(entry, outcome)
        return bool(is_settled)

    def _count(self, entry: Entry, outcome: Outcome | None) -> None:
        coverage = self.log.summary.coverage
        coverage.known += outcome is None
        coverage.tried += outcome is not None
        coverage.fired += outcome is not None and outcome.all_hit
        (self._untried or set()).discard(entry)
        self._note_tried(entry)
        self._emit(TrialEnded())


def _marks_of(outcome: Outcome) -> set[str]:
    return {*outcome.verdict.warnings, *(it.route for it in entries(outcome.history, Called))}


def _best_and_rest(found: list[Entry]) -> tuple[list[Entry], list[Entry]]:
    """So that faults which restart the app or move its clock do not wait for all of the others' points."""
    best, rest, taken = list[Entry](), list[Entry](), Counter[str]()
    for entry in found:
        taken[entry.fault.kind] += 1
        (best if taken[entry.fault.kind] <= _BEST_POINTS and not entry.harsh else rest).append(entry)
    return best, rest
