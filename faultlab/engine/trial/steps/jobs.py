"""Runs the manifest's job again until it exits 0, as an operator would."""

import asyncio
from collections import Counter

from faultlab import waits
from faultlab.app import Output
from faultlab.engine.trial.customer import Customer
from faultlab.engine.trial.facts import brief, read_all
from faultlab.engine.trial.state import Stop, TrialState
from faultlab.stories import FLOWS, Step
from graders.history import Acted, JobEnded, Observed, Reading, Tallied

_MOST_RUNS = 5


async def run_job(state: TrialState, customer: Customer, step: Step) -> None:
    if state.manifest.job is None:
        raise Stop
    if state.care.learns:
        # What the facts were before, to tell whether the job changes them by writes that are not seen.
        before = await read_all(state, customer, FLOWS[step.do].facts(state.manifest))
        readings = tuple(Reading(name, value) for name, value in before.items() if not isinstance(value, Exception))
        state.record(Observed("", customer.who, readings))
    for run in range(_MOST_RUNS):
        state.record(Acted(state.step, customer.who, "The job runs again" if run else "The job runs"))
        output = await _run(state, customer)
        await state.join()
        if output.status == 0 or state.calm:
            break
        await asyncio.sleep(waits.JOB_PAUSE)
    customer.known = finished = output.status == 0
    state.record(JobEnded(state.step, output.status, "" if finished else brief(output.stderr[-200:])))
    truth, clean = state.truth(customer), state.profile.clean_job
    tally = truth.tally(standing=True)
    if clean is not None:
        state.record(Tallied(state.step, tally, clean.clean, finished, clean.most_alike))
    elif finished:
        most_alike = max(Counter(truth.movements(by_payer=True)).values(), default=1)
        state.record(Tallied(state.step, tally, tally, finished, most_alike))


async def _run(state: TrialState, customer: Customer) -> Output:
    assert state.manifest.job is not None
    async with state.exchange("job", customer, typical=False):
        running = asyncio.create_task(state.copy.app.run(state.manifest.job.run, timeout=waits.JOB))
        state.job = running
        try:
            await asyncio.wait([running])
        finally:
            running.cancel()
            state.job = None
    return Output(-9, "", "killed") if running.cancelled() else running.result()
