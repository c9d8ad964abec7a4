"""Runs the manifest's job again until it exits 0, as an operator would, and its scheduled jobs."""

import asyncio
import time
from collections import Counter
from collections.abc import Mapping, Sequence

from faultlab import waits
from faultlab.engine.trial import cron, story_time
from faultlab.engine.trial.customer import Customer
from faultlab.engine.trial.facts import read_all
from faultlab.engine.trial.state import Stop, TrialState
from faultlab.engine.trial.steps.later_work import without_later_work
from faultlab.engine.trial.wording import brief
from faultlab.stories import FLOWS, Step
from graders.history import Acted, Called, JobEnded, Observed, Reading, Tallied, Waited, has

_MOST_RUNS = 5
_RUNS_AT_ONCE = 3


async def run_job(state: TrialState, customer: Customer, step: Step) -> None:
    if state.manifest.job is None:
        raise Stop
    if state.care.learns:
        # What the facts were before, to tell whether the job changes them by writes that are not seen.
        before = await read_all(state, customer, FLOWS[step.do].facts(state.manifest))
        readings = tuple(Reading(name, value) for name, value in before.items() if not isinstance(value, Exception))
        state.record(Observed("", customer.who, readings))
    first = len(state.history)
    for run in range(_MOST_RUNS):
        state.record(Acted(state.step, customer.who, "The job runs again" if run else "The job runs"))
        output = await cron.run_killable(state, "job", state.manifest.job.run, waits.JOB)
        await state.join()
        if output.status == 0 or state.calm:
            break
        await asyncio.sleep(waits.JOB_PAUSE)
        if run == _RUNS_AT_ONCE and state.may_move_clock:
            # A lock that the dead run held may expire.
            await story_time.wait_out(state, sum(waits.SHORT_WAIT))
    customer.known = finished = output.status == 0
    if finished and state.manifest.app.worker:
        await _let_workers_finish(state, customer, first)
    state.record(JobEnded(state.step, output.status, "" if finished else brief(output.stderr[-200:])))
    if (clean := state.profile.clean_job) is None:
        return await _tally_clean_run(state, customer) if finished else None
    tally = _tally(state, customer, clean)
    state.record(Tallied(state.step, tally, clean.clean, finished, clean.most_alike))
    if tally == clean.clean and state.disrupted and _may_work_later(state):
        # Work that took effect and was never acknowledged comes again when its lease or back-off ends.
        await _let_pass(state, waits.LEASES)
        state.record(Tallied(state.step, _tally(state, customer, clean), clean.clean, False, clean.most_alike))
    return None


async def _tally_clean_run(state: TrialState, customer: Customer) -> None:
    """Also after all the time that a fault's trial may let pass, since a worker may spread its work out."""
    tallies = [state.truth(customer).tally(standing=True)]
    if _may_work_later(state):
        await _let_pass(state, (*waits.SHORT_WAIT, *waits.LEASES))
        tallies.append(state.truth(customer).tally(standing=True))
    movements = Counter(it for it in state.truth(customer).movements(by_payer=True) if it.payer)
    for tally in tallies:
        state.record(Tallied(state.step, tally, tally, True, max(movements.values(), default=1)))


def _tally(state: TrialState, customer: Customer, clean: Tallied) -> Mapping[str, int]:
    tally, later = state.truth(customer).tally(standing=True), state.profile.job_later
    return without_later_work(tally, clean.clean, later) if state.skipped and later is not None else tally


def _may_work_later(state: TrialState) -> bool:
    return bool(state.manifest.app.worker) and state.may_move_clock


async def _let_pass(state: TrialState, steps: Sequence[int]) -> None:
    for seconds in steps:
        await _move_app(state, seconds)
    state.record(Waited(state.step, sum(steps), in_story=True))


async def _move_app(state: TrialState, seconds: int) -> None:
    """Stripe's clock stays, or it would collect invoices that the clean run left as drafts."""
    await story_time.move_app(state, state.copy.now + seconds, timers=True)
    await _until_no_more_calls(state)


async def _let_workers_finish(state: TrialState, customer: Customer, first: int) -> None:
    """The job may only have queued its work, and after a fault a worker may back off or wait for a lease."""
    clean, deadline = state.profile.clean_job, max(time.monotonic(), state.workers_ready_at(at_most=True))
    while not has(state.history[first:], Called) and time.monotonic() < deadline + state.profile.settle:
        await asyncio.sleep(waits.POLL[1])
    await _until_no_more_calls(state)
    for seconds in waits.SHORT_WAIT if clean and state.may_move_clock and not state.calm else ():
        if clean and _tally(state, customer, clean) == clean.clean:
            return
        await _move_app(state, seconds)


async def _until_no_more_calls(state: TrialState) -> None:
    calls, deadline = None, time.monotonic() + waits.JOB
    while (calls != state.copy.calls or not state.copy.running) and time.monotonic() < deadline and not state.dead:
        await state.revive(expected=True)
        calls, starting = state.copy.calls, state.workers_ready_at(at_most=False) - time.monotonic()
        await asyncio.sleep(max(0, starting) + max(waits.WORKER_PICKUP, state.profile.quiet))


async def run_scheduled(state: TrialState, customer: Customer, step: Step) -> None:
    if not state.manifest.cron:
        raise Stop
    state.record(Acted(state.step, customer.who, "The time of the scheduled jobs comes"))
    for name in state.manifest.cron:
        await cron.run(state, name)
