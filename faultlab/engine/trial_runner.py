"""Works through a run's plans within its time, announces failures as they come, and has them followed up."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from typing import TypeVar

from faultlab.app import AppError
from faultlab.engine.execution.dask.remote_trials import RemoteTrials
from faultlab.engine.options import Options
from faultlab.engine.outcome import ABRIDGED, PACK, QUICK, Care, Outcome
from faultlab.engine.plan import Plan
from faultlab.engine.planning.ruling_out import RuledOut
from faultlab.engine.remembering import Memory
from faultlab.engine.results import PhaseBegan, Remarked, RunEvent, Suspected
from faultlab.engine.session import Session
from faultlab.engine.tasks import all_of
from faultlab.engine.time_limit import TimeLimit
from faultlab.engine.triage.cases import Triage
from faultlab.engine.triage.confirming import is_confirmed
from faultlab.engine.triage.findings import title
from faultlab.engine.triage.ids import finding_id
from faultlab.faults.points import StoryPoints
from faultlab.manifest import Manifest
from graders.run_record import Role

T = TypeVar("T")

_USUAL_START = 1.5


class TrialRunner(Session):
    _triage: Triage

    def __init__(
        self, manifest: Manifest, options: Options, emit: Callable[[RunEvent], None], began: float | None
    ) -> None:
        super().__init__(manifest, options)
        self._emit, self._began = emit, time.monotonic()
        self.limit = TimeLimit(options.time, began or self._began)
        self._ruled_out, self._memory = RuledOut(), Memory(self)
        self._shown: set[str] = set()
        self._remote: RemoteTrials | None = None
        self._phase = "Building"
        self._has_failure = asyncio.Event()

    async def _work_through(self, entries: Iterator[T], attempt: Callable[[T], Awaitable[None]]) -> None:
        if self.options.until_first:
            return await self._work_until_a_finding(entries, attempt)
        phase, width = self._phase, self._remote.width if self._remote else 0
        while True:
            await self.pool.each(until(self._must_follow_up, entries), attempt, width)
            if self._must_follow_up():
                await self._follow_up()
            if (entry := next(entries, None)) is None:
                return None
            entries = chain([entry], entries)
            self._begin(phase)

    async def _work_until_a_finding(self, entries: Iterator[T], attempt: Callable[[T], Awaitable[None]]) -> None:
        while not any(is_confirmed(case, self.log) for case in self.log.summary.cases.values()):
            await self.pool.each(until(lambda: bool(self.log.unexamined()), entries), attempt)
            if not self.log.unexamined():
                break
            await self._examine()

    async def _run(self, plan: Plan, role: Role, care: Care = QUICK) -> Outcome:
        if self._remote and self._remote.width and care in (QUICK, ABRIDGED, PACK):
            outcome = await self._remote.run(plan, care, role)
        else:
            outcome = await self.pool.run(plan, care, role)
        self._notice(outcome)
        return outcome

    def _notice(self, outcome: Outcome) -> None:
        if (role := self.log.roles[outcome.id]) in ("story", "support", "sweep", "harsh", "search"):
            self._ruled_out.note(outcome, accepted=outcome.failed and self._seems_accepted(outcome))
            self._announce(outcome, role)
            if outcome.failed:
                self._has_failure.set()

    def _announce(self, outcome: Outcome, role: Role) -> None:
        headline = outcome.plan.causes[0].kind if outcome.plan.faults else outcome.plan.story.name
        is_new = role in ("story", "sweep", "harsh", "search") and headline not in self._shown
        if is_new and outcome.failed and not self._seems_accepted(outcome):
            self._shown.add(headline)
            self._emit(Suspected(title(outcome)))

    async def _meanwhile_follow_up(self, work: Awaitable[object]) -> None:
        """Failures are shrunk, confirmed and traced while the work goes on, since all that is mostly waiting."""
        if self.options.until_first or self.options.time is not None or not self.pool.has_spares:
            await work
            return
        is_over = False

        async def do_the_work() -> None:
            nonlocal is_over
            await work
            is_over = True
            self._has_failure.set()

        async def file_failures() -> None:
            while await self._has_failure.wait() and not is_over:
                self._has_failure.clear()
                await self._triage.file()

        self.pool.on_suspicion = self._suspect
        await all_of([do_the_work(), file_failures()])
        self.pool.on_suspicion = self._announce
        await self._triage.drop_healed()

    def _suspect(self, outcome: Outcome, role: Role) -> None:
        self._announce(outcome, role)
        if outcome.failed and role in ("sweep", "harsh"):
            self._ruled_out.suspect(outcome)
            self._triage.suspect(outcome, role)
            self._has_failure.set()

    def _seems_accepted(self, outcome: Outcome) -> bool:
        """Before it is shrunk, and so also if a plainer fault at the same point would give an accepted id."""
        accepted, plans = self.manifest.checks.accept, [outcome.plan]
        if accepted and outcome.plan.faults:
            story = StoryPoints(outcome.plan.steps, outcome.history, self.abilities)
            plans += map(outcome.plan.having, outcome.plan.faults[0].simpler(story))
        return bool(accepted) and any(finding_id(replace(outcome, plan=it)) in accepted for it in plans)

    def _must_follow_up(self) -> bool:
        """Whether any more trials would use up the time that the failures so far need."""
        if self.options.time is None:
            return False
        unlike = {(it.plan.causes[0].kind if it.plan.faults else "", it.verdict.harms) for it in self.log.unexamined()}
        start = max([_USUAL_START, *(it.copy.start_seconds for it in self.pool.copies)])
        return self.limit.must_follow_up(len(unlike), self.pool.profile.settle + start)

    async def _follow_up(self) -> None:
        await self._examine()
        await self._find_the_code()

    async def _examine(self) -> None:
        await self.pool.review()
        if self.log.unexamined() or not all(it.concluded for it in self.log.summary.cases.values()):
            self._begin("Shrinking and confirming")
        # Even if all were concluded during the sweep, since this also puts the cases in order.
        if self.log.unexamined() or self.log.summary.cases:
            await self._triage.examine()

    async def _find_the_code(self) -> None:
        if self.log.summary.cases:
            self._begin("Finding the code")
            try:
                await self._triage.diagnose()
            except AppError as error:
                self._remark(f"The app did not start under tracing, so some findings name no code. {error.message}")
                self._triage.sources = None
                await self._triage.diagnose()
            # Each has failed on a fresh app already, and the report says how often.
            with suppress(AppError):
                await self._triage.confirm_findings()

    def _begin(self, phase: str, trials: int | None = None) -> None:
        self._phase = phase
        self._emit(PhaseBegan(phase, trials))

    def _remark(self, *texts: str) -> None:
        for text in texts:
            if text not in self.log.summary.notes:
                self.log.summary.notes.append(text)
                self._emit(Remarked(text))


def until(must_stop: Callable[[], bool], items: Iterator[T]) -> Iterator[T]:
    """Takes no item that it does not give."""
    while not must_stop() and (item := next(items, None)):
        yield item
