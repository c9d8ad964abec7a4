"""A user's own story, with their own faults and rules."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from faultlab.engine.outcome import QUICK, STORY, Outcome
from faultlab.engine.plan import Plan
from faultlab.engine.planning.sweep import Sweep
from faultlab.engine.profile import Rule
from faultlab.engine.results import Line
from faultlab.engine.session import Session
from faultlab.engine.triage import timeline
from faultlab.engine.triage.findings import title
from faultlab.faults import FAULTS
from faultlab.faults.controls import split_endpoint
from graders.history import hit

Wanted = tuple[str, str | None, str | None]
"""A fault's kind, and the step and point that it is kept to, if any."""


@dataclass(frozen=True)
class Checked:
    outcomes: list[Outcome]
    """The story with no fault comes first."""
    unfired: Wanted | None = None

    @property
    def problem(self) -> tuple[str, Outcome, list[Line]] | None:
        """The first trial that is no pass, with a headline and its timeline."""
        for outcome in self.outcomes:
            unknown = f"Unknown: {' '.join(outcome.verdict.unknown)}" if outcome.verdict.unknown else ""
            unfit = "" if outcome.plan.faults or outcome.applies else "The story does not apply to this app"
            if headline := title(outcome) if outcome.failed else unknown or unfit:
                return headline, outcome, timeline.tell(outcome.history, outcome.plan)
        return None


async def check_story(session: Session, plan: Plan, faults: Sequence[Wanted], rules: Mapping[str, Rule]) -> Checked:
    """Play the story with no fault, then with each fault alone at each of its points, until one goes wrong."""
    pool, unfired = session.pool, None
    pool.profile = replace(pool.profile, rules={**session.manifest.rules, **rules})
    outcomes = [story := await pool.run(plan, STORY)]
    pool.profile = pool.profile.learn(outcomes).with_references(outcomes)
    pool.profile = replace(pool.profile, goes_by_date=True)
    if faults and story.passed:
        await session.learn_of_dates([story])
        await session.learn_of_movements([story])
    for wanted in faults:
        if not (Checked(outcomes).problem or unfired):
            outcomes += (tried := await _try(session, story, wanted))
            unfired = None if any(0 in hit(it.history) for it in tried) else wanted
    await pool.review()
    return Checked([session.log[it.id] for it in outcomes], unfired)


async def _try(session: Session, story: Outcome, wanted: Wanted) -> list[Outcome]:
    sweep, (kind, step, on) = Sweep(session.abilities, harsh=True), wanted
    points = sweep.points(story)
    for candidate in (it for uncovering in session.selection.uncovering for it in uncovering.sweep(points)):
        session.learn([without := await session.pool.run(story.plan.having(candidate.fault))], QUICK)
        if not without.failed:
            sweep.uncovering[story.plan.steps] = candidate.fault
    outcomes = []
    for candidate in FAULTS[kind].sweep(points):
        if step in (None, candidate.fault.step) and on in (None, point := candidate.fault.on, split_endpoint(point)[0]):
            for entry in sweep.plans_for(candidate, points):
                outcomes.append(await session.pool.run(entry.plan))
                if outcomes[-1].failed:
                    return outcomes
    return outcomes
