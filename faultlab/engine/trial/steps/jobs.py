"""Runs the manifest's job again until it exits 0, as an operator would, and its scheduled jobs."""

import asyncio
import time
from collections import Counter
from collections.abc import Mapping, Set

from faultlab import waits
from faultlab.engine.trial import cron, story_time
from faultlab.engine.trial.customer import Customer
from faultlab.engine.trial.facts import read_all
from faultlab.engine.trial.state import Stop, TrialState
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
    truth, clean = state.truth(customer), state.profile.clean_job
    tally = truth.tally(standing=True)
    if clean is not None:
        state.record(Tallied(state.step, tally, clean.clean, finished, clean.most_alike))
        if tally == clean.clean and state.manifest.app.worker and state.disrupted and state.may_move_clock:
            await _tally_second_tries(state, customer, clean)
    elif finished:
        most_alike = max(Counter(it for it in truth.movements(by_payer=True) if it.payer).values(), default=1)
        state.record(Tallied(state.step, tally, tally, finished, most_alike))


async def _let_workers_finish(state: TrialState, customer: Customer, first: int) -> None:
    """The job may only have queued its work, and after a fault a worker may back off or wait for a lease."""
    clean, deadline = state.profile.clean_job, max(time.monotonic(), state.workers_ready_at(at_most=True))
    while not has(state.history[first:], Called) and time.monotonic() < deadline + state.profile.settle:
        await asyncio.sleep(waits.POLL[1])
    await _until_no_more_calls(state)
    for seconds in waits.SHORT_WAIT if clean and state.may_move_clock and not state.calm else ():
        if clean and state.truth(customer).tally(standing=True) == clean.clean:
            return
        await story_time.wait_out(state, seconds)
        await _until_no_more_calls(state)


async def _tally_second_tries(state: TrialState, customer: Customer, clean: Tallied) -> None:
    """Work that took effect and was never acknowledged comes again when its lease or back-off ends."""
    first, known = len(state.handed), {id for ids in customer.objects.values() for id in ids}
    for seconds in waits.LEASES:
        # Stripe's clock stays, or it would collect invoices that the clean run left as drafts.
        await story_time.move_app(state, state.copy.now + seconds, timers=True)
        await _until_no_more_calls(state)
    state.record(Waited(state.step, sum(waits.LEASES), in_story=True))
    # The app may also do later work that the clean run never reached. Only more of what that made is a repeat.
    new = set(state.handed[first:]) - known
    if kinds := {kind for kind, ids in customer.objects.items() if not new.isdisjoint(ids)}:
        actual, usual = (_in_any_status(it, kinds) for it in (state.truth(customer).tally(standing=True), clean.clean))
        state.record(Tallied(state.step, actual, usual, finished=False, most_alike=clean.most_alike))


def _in_any_status(tally: Mapping[str, int], kinds: Set[str]) -> dict[str, int]:
    """`draft invoice for 500 usd` counts as `invoice for 500 usd`."""
    counts: Counter[str] = Counter()
    for name, count in tally.items():
        what, joint, amount = name.partition(" for ")
        if (kind := what.split()[-1]) in kinds:
            counts[kind + joint + amount] += count
    return dict(counts)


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
