"""Runs one saved plan again."""

from contextlib import AsyncExitStack
from dataclasses import dataclass

from faultlab.app import Image
from faultlab.engine import baseline
from faultlab.engine.ids import causes
from faultlab.engine.inquest import CONFIRMATIONS
from faultlab.engine.options import Selection
from faultlab.engine.plan import Plan
from faultlab.engine.pool import Pool
from faultlab.engine.results import BuildFailure
from faultlab.engine.trial import Outcome
from faultlab.faults.survey import Survey
from faultlab.manifest import Manifest

_MOST_OTHER_POINTS = 12
_ADVICE = "A whole `faultlab run` judges the app as it is now."


@dataclass(frozen=True)
class Replayed:
    failure: Outcome | None = None
    build_failure: BuildFailure | None = None
    unknown: tuple[str, ...] = ()
    note: str = ""


async def replay(manifest: Manifest, plan: Plan, image: Image | None = None) -> Replayed:
    plain = [story for story in Selection(manifest).plain if story.flow == plan.flow]
    if not plain:
        return Replayed(unknown=(f"The manifest no longer has a {plan.flow} flow.",))
    async with AsyncExitStack() as cleanup:
        pool = Pool(cleanup, manifest, None, lambda _: None, image)
        lab = await pool.open_lab()
        build = await baseline.build(pool, lab, plain)
        if not build.passed:
            return Replayed(build_failure=build.failure, unknown=tuple(it.why for it in build.unknown))
        story = await pool.run(plan.having(), "learn")
        if story.verdict.status != "pass":
            return _result([story])
        if not story.applies:
            return Replayed(unknown=(f"The story no longer goes through, so nothing was tried. {_ADVICE}",))
        if len(causes(plan)) < len(plan.faults):
            # What must work after the fault is learned from the same story with no return visit.
            await pool.run(plan.having(*(it for it in plan.faults if it not in causes(plan))), "sweep")
        unjudged = await baseline.learn_references(pool, lab, [*build.outcomes, story])
        outcomes = await _repeat(pool, plan)
        if any(len(it.hit) == len(plan.faults) or it.failed for it in outcomes):
            return _result(outcomes, unknown=tuple(it.why for it in unjudged))
        # The mend may have moved the point. A failure elsewhere counts, but no pass shows that this one is gone.
        lead = causes(plan)[0]
        found = type(lead).sweep(Survey(plan.steps, story.history, baseline.abilities(lab)))
        others = [it.fault for it in found if it.fault != lead][:_MOST_OTHER_POINTS]
        rest = [fault for fault in plan.faults if fault != lead]
        outcomes += [await pool.run(plan.having(fault, *rest), "sweep") for fault in others]
        await pool.review()
        note = f"{lead.kind} was also tried at the story's other {len(others)} points." if others else ""
        return _result(outcomes, (f"The saved fault did not fire at its saved point. {_ADVICE}",), note)


async def _repeat(pool: Pool, plan: Plan) -> list[Outcome]:
    """A race may need more than one try. The last waits out a whole quiet period."""
    outcomes: list[Outcome] = []
    for left in reversed(range(CONFIRMATIONS)):
        outcomes.append(await pool.run(plan, "sweep" if left else "confirm"))
        if outcomes[-1].failed:
            return outcomes
    await pool.review()
    return outcomes


def _result(outcomes: list[Outcome], unknown: tuple[str, ...] = (), note: str = "") -> Replayed:
    doubts = (why for outcome in outcomes for why in outcome.verdict.unknown)
    failure = next((outcome for outcome in outcomes if outcome.failed), None)
    return Replayed(failure, None, tuple(dict.fromkeys([*unknown, *doubts])), note)
