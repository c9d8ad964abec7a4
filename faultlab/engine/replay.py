"""Runs one saved plan again."""

from collections.abc import Callable, Iterable
from contextlib import AsyncExitStack
from functools import partial

from faultlab.app import Image
from faultlab.engine.outcome import CONFIRM, QUICK, STORY, TRACE, Outcome
from faultlab.engine.plan import Plan
from faultlab.engine.results import PhaseBegan, Replayed, RunEvent
from faultlab.engine.session import Session
from faultlab.engine.triage.diagnosis.diagnosing import diagnose
from faultlab.engine.triage.diagnosis.sources import Sources
from faultlab.engine.triage.findings import describe
from faultlab.faults.points import StoryPoints
from faultlab.manifest import Manifest
from faultlab.stories import plainest

_MOST_OTHER_POINTS = 12
_ADVICE = "A whole `faultlab run` judges the app as it is now."


async def replay(
    manifest: Manifest, plan: Plan, image: Image | None = None, emit: Callable[[RunEvent], None] = lambda _: None
) -> Replayed:
    session = Session(manifest)
    if plan.flow not in session.selection.flows:
        return Replayed(unknown=(f"The manifest no longer has a {plan.flow.name} flow.",))
    async with AsyncExitStack() as cleanup:
        emit(PhaseBegan("Building"))
        pool = (await session.open(cleanup, image)).pool
        if not await session.build([plainest(plan.flow)]):
            return Replayed(None, *session.why_not_built)
        emit(PhaseBegan("Playing the story"))
        story = await pool.run(plan.having(), STORY)
        if not story.passed:
            return await _result(session, [story])
        if not story.applies:
            return Replayed(unknown=(f"The story no longer goes through, so nothing was tried. {_ADVICE}",))
        session.learn([story])
        if uncovering := [fault for fault in plan.faults if fault not in plan.causes]:
            session.learn([await pool.run(plan.having(*uncovering))], QUICK)
        unjudged = await session.learn_references([*session.log.of("build"), story])
        await session.learn_of_dates([story])
        await session.learn_of_movements([story] if plan.faults else [])
        emit(PhaseBegan("Playing the finding"))
        outcomes: list[Outcome] = []
        # A race may need more than one try. The last waits out a whole deadline.
        for care in (QUICK, QUICK, CONFIRM):
            outcomes += [] if any(it.failed for it in outcomes) else [await pool.run(plan, care)]
        if any(it.all_hit or it.failed for it in outcomes):
            await pool.review()
            return await _result(session, outcomes, unjudged.values())
        # The mend may have moved the point. A failure elsewhere counts, but no pass shows that this one is gone.
        lead = plan.causes[0]
        found = type(lead).sweep(StoryPoints(plan.steps, story.history, session.abilities))
        others = [it.fault for it in found if it.fault != lead][:_MOST_OTHER_POINTS]
        outcomes += [await pool.run(plan.having(other, *(it for it in plan.faults if it != lead))) for other in others]
        await pool.review()
        note = f"{lead.kind} was also tried at the story's other {len(others)} points." if others else ""
        return await _result(session, outcomes, [f"The saved fault did not fire at its saved point. {_ADVICE}"], note)


async def _result(session: Session, tried: list[Outcome], unknown: Iterable[str] = (), note: str = "") -> Replayed:
    outcomes = [session.log[it.id] for it in tried]
    doubts = (why for outcome in outcomes for why in outcome.verdict.unknown)
    failure = next((outcome for outcome in outcomes if outcome.failed), None)
    finding = None
    if failure:
        run, sources = partial(session.pool.run, care=TRACE), Sources(session.manifest.folder)
        diagnosis = await diagnose(failure, run, sources) if session.can_trace else None
        finding = describe(failure, session.log.summary.settings, diagnosis, harsh=False)
    return Replayed(finding, None, tuple(dict.fromkeys([*unknown, *doubts])), note)
