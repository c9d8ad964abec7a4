"""A whole run: build, stories, sweep, search, then shrink and confirm."""

import gc
import time
from collections import Counter
from collections.abc import Awaitable, Callable, Iterable, Iterator
from contextlib import AsyncExitStack
from dataclasses import replace
from functools import partial

from faultlab.app import AppError, Image
from faultlab.engine import baseline
from faultlab.engine.describing import title
from faultlab.engine.fleet.cluster import connect
from faultlab.engine.fleet.fleet import Fleet
from faultlab.engine.ids import Signature, causes, finding_id, signature
from faultlab.engine.inquest import Inquest, lineage
from faultlab.engine.lab import Lab
from faultlab.engine.ledger import Ledger
from faultlab.engine.options import Options, Selection
from faultlab.engine.plan import Plan
from faultlab.engine.pool import Pool, all_of
from faultlab.engine.results import PhaseBegan, Remarked, Report, RunEvent, Suspected, TrialEnded, Unknown
from faultlab.engine.search import Search
from faultlab.engine.suggesting import suggest_facts
from faultlab.engine.sweep import Entry, Sweep, cap_for
from faultlab.engine.trial import Outcome
from faultlab.faults.api.at_call import AtCall
from faultlab.faults.browser.no_return import NoReturn
from faultlab.faults.fault import Fault
from faultlab.faults.survey import Survey
from faultlab.manifest import Manifest
from faultlab.stories import Story
from graders.evidence import could_matter
from graders.history import Observed

# Each failure costs a whole deadline, and a cell that has failed cannot fail more.
_MOST_FAILURES_PER_FAULT = 8
_MOST_UNKNOWN_PER_FAULT = 6
_SHARE_FOR_PAIRS = 0.8
_LIKELIEST = ("no_return", "duplicate", "simultaneous", "reverse", "no_signature")
# A run keeps most of what it makes, so at Python's usual thresholds it scans the same objects again and again.
_GC_THRESHOLDS = (20_000, 20, 20)


class Run:
    """`report` can be asked at any time, so an interrupted run keeps what it had."""

    _pool: Pool
    _sweep: Sweep

    def __init__(self, manifest: Manifest, options: Options, emit: Callable[[RunEvent], None]) -> None:
        self._manifest, self._options, self._emit = manifest, options, emit
        self._selection = Selection(manifest, options.only)
        self._ledger = Ledger(manifest, options, self._selection)
        self._canary = Plan(self._selection.plain[0].steps)
        self._failing: set[Signature] = set()
        self._failures: list[Plan] = []
        """Without the accepted ones, which must rule nothing out."""
        self._unknowns: Counter[str] = Counter()
        self._shown: set[str] = set()
        self._scouted: dict[Plan, Outcome] = {}
        self._fleet: Fleet | None = None

    def report(self) -> Report:
        return self._ledger.report()

    async def execute(self, image: Image | None = None) -> None:
        ledger = self._ledger
        async with AsyncExitStack() as cleanup:
            cleanup.callback(gc.set_threshold, *gc.get_threshold())
            gc.set_threshold(*_GC_THRESHOLDS)
            self._pool = ledger.pool = Pool(cleanup, self._manifest, self._options.toxiproxy, self._notice, image)
            if self._options.scheduler:
                cluster = await cleanup.enter_async_context(connect(self._options.scheduler))
                self._fleet = Fleet(cluster, self._pool, self._canary, self._remark)
            self._pool.habits.refund_parts = self._options.refund_parts
            self._emit(PhaseBegan("Building"))
            lab = await self._pool.open_lab()
            ledger.isolated = lab.app.isolated
            self._pass_on_remarks(lab)
            ledger.build = await baseline.build(self._pool, lab, self._selection.plain)
            self._pass_on_remarks(lab)
            try:
                if ledger.build.passed:
                    await self._judge(lab, cleanup)
            except AppError as error:
                why = f"The app did not start afresh: {error.message} {error.output[-300:]}"
                ledger.unknown.append(Unknown(what="the rest of the run", why=why.strip()))
            for bench in self._pool.benches:
                self._pass_on_remarks(bench.lab)
            gaps = [gap for bench in self._pool.benches for gap in bench.lab.take_gaps()]
            if self._fleet and self._fleet.trials:
                gaps += self._fleet.gaps
                ledger.notes.append(f"{self._fleet.trials} of the trials ran on {self._options.scheduler}.")
            ledger.unknown += [Unknown(what="background work", why=f"The twin lacks {gap}") for gap in gaps]
            ledger.finished = True

    async def _judge(self, lab: Lab, cleanup: AsyncExitStack) -> None:
        ledger, pool = self._ledger, self._pool
        if self._manifest.steps and not self._manifest.facts and self._canary.flow != "job":
            self._emit(PhaseBegan("Looking for facts"))
            ledger.suggestion = await suggest_facts(pool, lab, self._canary)
        await all_of([self._scout(lab), pool.grow(self._options.jobs, self._canary), self._run_stories()])
        baselines = await self._learn_from_stories(lab)
        self._sweep = Sweep(baseline.abilities(lab), self._options.harsh, cap_for(self._manifest), ledger.coverage)
        ledger.inquest = Inquest(pool, self._sweep.can, ledger.outcomes, self._canary)
        if self._fleet:
            await self._fleet.open(cleanup)
        await self._run_sweep(baselines)
        await self._examine()
        if self._options.search:
            await self._search(baselines)
            await self._examine()

    async def _scout(self, lab: Lab) -> None:
        """While the other copies start, run a few of the sweep's trials early, to show a likely finding at once."""
        if self._options.until_first or any(fact.expect is None for fact in self._manifest.facts.values()):
            return
        kinds = [kind for kind in self._selection.faults if kind.kind in _LIKELIEST]
        plain = [it for it in self._ledger.build.outcomes if it.plan.story in self._selection.stories]
        for entry in Sweep(baseline.abilities(lab), harsh=False).entries(kinds, plain):
            if entry.rank == 0:
                outcome = self._scouted[entry.plan] = await self._pool.run(entry.plan, "sweep", canary=self._canary)
                if outcome.failed:
                    self._ledger.outcomes[entry.plan] = outcome
                    self._ledger.swept.append(entry)
                    self._notice(outcome)
                    return

    async def _run_stories(self) -> None:
        ledger, stories = self._ledger, self._selection.stories
        self._emit(PhaseBegan("Stories", len(stories)))
        ledger.outcomes |= {outcome.plan: outcome for outcome in ledger.build.outcomes}

        async def tell(story: Story) -> None:
            # Again for the plainest too: the first trial of all shows calls that only warm a cache.
            outcome = await self._pool.run(Plan(story.steps), "learn", canary=self._canary)
            ledger.outcomes[outcome.plan] = outcome
            self._notice(outcome)
            self._emit(TrialEnded())

        await self._pool.each(stories, tell)

    async def _learn_from_stories(self, lab: Lab) -> list[Outcome]:
        """Returns those that passed."""
        ledger, stories = self._ledger, self._selection.stories
        await self._pool.review()
        outcomes = [ledger.outcomes[Plan(story.steps)] for story in stories]
        passed = [it for it in outcomes if it.verdict.status == "pass" and it.applies]
        ledger.unknown += await baseline.learn_references(self._pool, lab, passed or ledger.build.outcomes)
        baseline.learn_writes(lab, passed)
        ledger.why_no_writes = lab.app.why_no_writes()
        ledger.acts_later_on = await baseline.learn_later_work(self._pool, lab, passed)
        return passed

    async def _run_sweep(self, baselines: list[Outcome]) -> None:
        sweep, kinds, outcomes = self._sweep, self._selection.faults, self._ledger.outcomes
        if self._selection.allows(NoReturn.kind):
            await self._try("Return page", sweep.entries([NoReturn], baselines), scored=NoReturn in kinds)
            for outcome in baselines:
                without = outcomes.get(outcome.plan.having(NoReturn()))
                if without is not None and without.verdict.status == "pass":
                    sweep.without_return.add(outcome.plan.steps)
        entries = sweep.entries([kind for kind in kinds if kind is not NoReturn], baselines)
        if self._options.sample:
            entries = list({entry.fault.kind: entry for entry in reversed(entries)}.values())
        entries = await self._with_next_purchase(entries)
        phases: dict[str, list[Entry]] = {"First": [], "Sweep": [], "Restarts": []}
        for entry in entries:
            first = entry.fault.kind == self._options.first
            phases["First" if first else "Restarts" if entry.plan.restarts else "Sweep"].append(entry)
        for phase, share in phases.items():
            if share:
                await self._try(phase, share)
                await self._pool.review()
        at_calls = [kind for kind in kinds if issubclass(kind, AtCall)]
        await self._try("Recovery code", sweep.in_recovery_code(at_calls, baselines, self._passed(entries)))

    async def _with_next_purchase(self, entries: list[Entry]) -> list[Entry]:
        """After a repeat the customer buys again, where the app allows that with no fault."""
        outcomes, acted_on = self._ledger.outcomes, self._ledger.acted_on()

        def suits(entry: Entry) -> bool:
            if (
                not entry.fault.repeats
                or len(entry.plan.faults) > 1
                or (entry.plan in outcomes and outcomes[entry.plan].failed)
            ):
                return False
            story = outcomes[entry.plan.story_alone]
            last = next(it for it in reversed(story.history) if isinstance(it, Observed) and it.who == "a")
            matters = could_matter(story.history, entry.fault.channel, entry.fault.on, acted_on)
            return matters and not (last.truth["subscriptions"] or any(step.jumps for step in entry.plan.steps))

        if not self._manifest.steps or not all(map(self._selection.allows, ("two_purchases", "resubscribe"))):
            return entries
        chosen, allowed = {it for it in entries if it.plan.flow != "job" and it.fault.repeats and suits(it)}, set()

        async def try_with_no_fault(story: Plan) -> None:
            outcome = await self._pool.run(story.buying_again(), "sweep", canary=self._canary)
            if outcome.verdict.status == "pass" and outcome.applies:
                allowed.add(story)

        await self._pool.each({it.plan.story_alone for it in chosen}, try_with_no_fault)
        return [
            replace(it, plan=it.plan.buying_again()) if it in chosen and it.plan.story_alone in allowed else it
            for it in entries
        ]

    def _passed(self, entries: Iterable[Entry]) -> list[Outcome]:
        outcomes = (self._ledger.outcomes.get(entry.plan) for entry in entries if not entry.harsh)
        return [it for it in outcomes if it and it.verdict.status == "pass" and it.all_fired]

    async def _try(self, phase: str, entries: list[Entry], *, scored: bool = True) -> None:
        ledger, coverage = self._ledger, self._ledger.coverage
        if entries:
            self._emit(PhaseBegan(phase, len(entries)))
        (ledger.swept if scored else ledger.unasked).extend(it for it in entries if it.plan not in ledger.outcomes)

        async def attempt(entry: Entry) -> None:
            hopeless = self._is_known_to_fail(entry) or self._unknowns[entry.fault.kind] >= _MOST_UNKNOWN_PER_FAULT
            if hopeless and entry.plan not in ledger.outcomes:
                coverage.known += 1
            else:
                outcome = await self._run(entry)
                self._unknowns[entry.fault.kind] += outcome.verdict.status == "unknown"
                coverage.tried += 1
                coverage.fired += len(outcome.hit) == len(entry.plan.faults)
            self._emit(TrialEnded())

        await self._work_through(iter(entries), attempt)

    async def _work_through(self, entries: Iterator[Entry], attempt: Callable[[Entry], Awaitable[None]]) -> None:
        if not self._options.until_first:
            return await self._pool.each(entries, attempt, self._fleet.width if self._fleet else 0)

        def until_suspect() -> Iterator[Entry]:
            while not self._ledger.unexamined() and (entry := next(entries, None)):
                yield entry

        while not any(case.doubt is None for case in self._ledger.cases() if case.concluded.is_set()):
            await self._pool.each(until_suspect(), attempt)
            if not self._ledger.unexamined():
                break
            await self._examine()
        return None

    async def _run(self, entry: Entry) -> Outcome:
        run = self._fleet.run if self._fleet else partial(self._pool.run, care="sweep", canary=self._canary)
        outcome = self._scouted.pop(entry.plan, None) or await run(entry.plan)
        if self._ledger.outcomes.get(entry.plan) is not outcome:
            self._ledger.outcomes[entry.plan] = outcome
            self._notice(outcome)
        return outcome

    def _is_known_to_fail(self, entry: Entry) -> bool:
        """Faults are not stacked on one that fails alone, and a failed cell is not tried again for one cause."""
        plan, lead = entry.plan, entry.fault
        story = self._ledger.outcomes.get(plan.story_alone)
        failures = [it for it in self._failures if it.faults[0].kind == lead.kind]
        if len(failures) >= _MOST_FAILURES_PER_FAULT:
            return True
        # In another story the same fault may do another harm, so only this story's failure rules it out.
        if any(it.steps == plan.steps and signature(it.faults[0], it) == signature(lead, plan) for it in failures):
            return True

        def family(fault: Fault) -> set[Signature]:
            return lineage(fault, story, self._sweep.can) if story else {signature(fault, plan)}

        plainer = {it[:2] for it in family(lead) if it[0] != lead.kind} if failures else set()
        alone = {signature(it.faults[0], it)[:2] for it in self._failures if len(causes(it)) == 1}
        return bool(plainer & alone) or any(family(fault) & self._failing for fault in plan.faults[1:])

    def _seems_accepted(self, outcome: Outcome) -> bool:
        """Before it is shrunk, and so also if a plainer fault at the same point would give an accepted id."""
        accepted, plan = self._manifest.checks.accept, outcome.plan
        if not accepted or not plan.faults:
            return finding_id(outcome) in accepted
        survey = Survey(plan.steps, outcome.history, baseline.abilities(self._pool.benches[0].lab))
        plans = [plan, *map(plan.having, plan.faults[0].simpler(survey))]
        return any(finding_id(replace(outcome, plan=it)) in accepted for it in plans)

    def _notice(self, outcome: Outcome) -> None:
        if not outcome.failed or self._ledger.outcomes.get(outcome.plan) is not outcome:
            return
        plan, blamed = outcome.plan, causes(outcome.plan)
        if len(blamed) == 1 and outcome.all_fired:
            self._failing.add(signature(blamed[0], plan))
        if self._seems_accepted(outcome):
            return
        if plan.faults:
            self._failures.append(plan)
        if self._ledger.is_asked_for(plan):
            self._suspect(outcome)

    def _suspect(self, outcome: Outcome) -> None:
        blamed = causes(outcome.plan)
        headline = blamed[0].kind if blamed else outcome.plan.story.name
        if headline not in self._shown:
            self._shown.add(headline)
            self._emit(Suspected(title(outcome)))

    async def _search(self, baselines: list[Outcome]) -> None:
        """Search adds findings and never moves a score."""
        ledger, seconds = self._ledger, self._options.search
        search = Search(self._sweep, self._selection.faults, self._options.seed)
        self._emit(PhaseBegan("Search"))
        began = time.monotonic()

        def within(entries: Iterator[Entry], share: float) -> Iterator[Entry]:
            while time.monotonic() < began + share * seconds and (entry := next(entries, None)):
                stacked = any(signature(fault, entry.plan) in self._failing for fault in entry.plan.faults)
                if entry.plan not in ledger.outcomes and not stacked:
                    ledger.searched.append(entry)
                    yield entry

        async def attempt(entry: Entry) -> None:
            outcome = await self._run(entry)
            if outcome.verdict.status == "pass" and not outcome.verdict.warnings:
                # Nothing is built on it, and a search may be hours long.
                outcome.history, outcome.log = [], ""
            self._emit(TrialEnded())

        singles = [it for it in self._passed(ledger.swept) if len(causes(it.plan)) == 1]
        await self._work_through(within(search.related_pairs(singles), _SHARE_FOR_PAIRS), attempt)
        await self._work_through(within(search.drawn(baselines), 1), attempt)

    async def _examine(self) -> None:
        ledger = self._ledger
        await self._pool.review()
        if (failures := ledger.unexamined()) and ledger.inquest:
            self._emit(PhaseBegan("Shrinking and confirming"))
            await ledger.inquest.examine(failures, {entry.plan for entry in ledger.swept if entry.harsh})

    def _pass_on_remarks(self, lab: Lab) -> None:
        for text in lab.app.remarks():
            self._remark(text)

    def _remark(self, text: str) -> None:
        if text not in self._ledger.notes:
            self._ledger.notes.append(text)
            self._emit(Remarked(text))
