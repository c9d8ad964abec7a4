"""Runs the manifest's job again until it exits 0, as an operator would."""

import asyncio
from collections import Counter

from faultlab.app import Output
from faultlab.engine.customer import Customer
from faultlab.engine.facts import brief, facts_for, read_all
from faultlab.engine.scene import Inapplicable, Scene
from faultlab.stories import Step
from graders.history import Acted, Called, Noted, Observed, Reading, Stalled, Tallied, entries

_MOST_RUNS = 5
_JOB_SECONDS = 600
_PAUSE_SECONDS = 0.2


async def run_job(scene: Scene, customer: Customer, step: Step) -> None:
    if scene.lab.manifest.job is None:
        raise Inapplicable
    customer.known = True
    if scene.watches_writes:
        # What the facts were before, to tell whether the job changes them by writes that are not seen.
        before = await read_all(scene.lab, customer, facts_for(scene.lab.manifest, job=True))
        readings = tuple(Reading(name, value) for name, value in before.items() if not isinstance(value, Exception))
        scene.record(Observed("", customer.who, readings))
    for run in range(_MOST_RUNS):
        scene.record(Acted(scene.step, customer.who, "The job runs again" if run else "The job runs"))
        first = len(scene.history)
        output = await _run(scene, customer)
        await scene.join()
        if output.status == 0 or scene.calm:
            break
        await asyncio.sleep(_PAUSE_SECONDS)
    habits, tally = scene.lab.habits, scene.truth(customer).tally(standing=True)
    if output.status != 0:
        customer.known = False
        calls = entries(scene.history[first:], Called)
        stored = next((call for call in calls if call.replayed and call.status == 500), None)
        excuse = stored and (
            f"After a 500 at {stored.route} the job reuses its idempotency key and meets the same 500, "
            "so it cannot finish until the key expires."
        )
        text = f"the job does not finish (status {output.status}: {brief(output.stderr[-200:])})"
        scene.record(Stalled(scene.step, customer.who, text, excuse or ""))
    elif habits.clean_job is None:
        if not any(entries(scene.history, Called)):
            scene.record(Stalled(scene.step, customer.who, "the job exits 0 but no call reached the twin"))
        habits.clean_job = tally
        habits.most_alike_in_job = max(Counter(scene.truth(customer).movements(by_payer=True)).values(), default=1)
    elif scene.calm and tally != habits.clean_job:
        text = "Two runs of the job with no fault leave Stripe differently. Does it keep state outside {data_dir}?"
        scene.record(Noted("blocked", text))
        customer.known = False
        return
    if habits.clean_job is not None:
        scene.record(Tallied(scene.step, tally, habits.clean_job, output.status == 0, habits.most_alike_in_job))


async def _run(scene: Scene, customer: Customer) -> Output:
    assert scene.lab.manifest.job is not None
    async with scene.exchange("job", customer):
        running = asyncio.create_task(scene.lab.app.run(scene.lab.manifest.job.run, timeout=_JOB_SECONDS))
        scene.job = running
        try:
            await asyncio.wait([running])
        finally:
            running.cancel()
            scene.job = None
    return Output(-9, "", "killed") if running.cancelled() else running.result()
