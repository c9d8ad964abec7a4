"""The part of a run with no fault: the build check, then every story that applies."""

from dataclasses import dataclass, field

from faultlab.app import AppError
from faultlab.engine import timeline
from faultlab.engine.lab import Lab
from faultlab.engine.plan import Plan
from faultlab.engine.pool import Pool
from faultlab.engine.results import BuildFailure, Unknown
from faultlab.engine.trial import PATIENCE_IN_BUILD, Outcome
from faultlab.faults.browser.no_return import NoReturn
from faultlab.faults.deliveries.lost_webhook import LostWebhook
from faultlab.faults.survey import Abilities
from faultlab.stories import Story
from graders.evidence import event_types, steps_that_change_facts, steps_with_later_work, unseen_writes, worked_on
from graders.history import Called, Delivered, Observed, entries
from graders.rules.facts import same

_OUTPUT_LINES = 30


@dataclass
class Build:
    score: float | None = None
    failure: BuildFailure | None = None
    unknown: list[Unknown] = field(default_factory=list)
    outcomes: list[Outcome] = field(default_factory=list)

    @property
    def passed(self) -> bool:
        return self.score == 1


async def build(pool: Pool, lab: Lab, plain: list[Story]) -> Build:
    """An app that does nothing is perfectly idempotent, so nothing else is judged until this passes."""
    habits = pool.habits
    compared = any(fact.expect is None for fact in lab.manifest.facts.values())
    # A fact without `expect` gives nothing to wait for, so it is watched until the lag is known.
    habits.first_quiet = min(habits.settle, 1.5) if compared else min(habits.settle, 0.05)
    try:
        await pool.begin(lab)
        early = lab.take_gaps()
        outcomes = await _play(pool, plain)
    except AppError as error:
        if gaps := lab.take_gaps():
            return Build(unknown=[Unknown(what="build", why=f"The twin lacks {gap}") for gap in set(gaps)])
        return Build(0, BuildFailure(message=error.message, output=error.output))
    habits.first_quiet, habits.built = min(habits.settle, 0.2 if compared else 0.02), True
    learn_writes(lab, outcomes)
    unknown = [Unknown(what="setup", why=f"The twin lacks {gap}") for gap in dict.fromkeys(early)]
    unknown += [Unknown(what="build", why=why) for outcome in outcomes for why in outcome.verdict.unknown]
    passed = sum(outcome.verdict.status == "pass" and outcome.applies for outcome in outcomes)
    failed = [it for it in outcomes if it.failed or (it.verdict.status == "pass" and not it.applies)]
    if failed and not early:
        return Build(passed / len(outcomes), _explain(failed[0], lab), unknown, outcomes)
    return Build(1 if passed == len(outcomes) else None, None, unknown, outcomes)


async def _play(pool: Pool, plain: list[Story]) -> list[Outcome]:
    outcomes: list[Outcome] = []
    for story in plain:
        outcomes.append(await pool.run(Plan(story.steps), "learn"))
        if pool.habits.lag and outcomes[-1].verdict.status == "pass":
            # An app that works in batches has just emptied one, so this purchase waits for a whole period.
            await pool.run(Plan(story.steps), "sweep")
        if outcomes[-1].hung:
            break
    return outcomes


def learn_writes(lab: Lab, outcomes: list[Outcome]) -> None:
    database = lab.app.database
    unseen = any(unseen_writes(it.history) for it in outcomes if it.verdict.status == "pass")
    lab.habits.sees_writes &= database is not None and database.can_fault and not unseen


async def learn_later_work(pool: Pool, lab: Lab, outcomes: list[Outcome]) -> set[str]:
    """The event types that the app acts on out of sight: in the background, or by writes that are not seen."""
    later = [(it, steps) for it in outcomes if (steps := steps_with_later_work(it.history))]
    types = {type for it, steps in later for type in event_types(it.history, steps)}
    if not types or types & worked_on(it.history for it in outcomes) or lab.manifest.app.reconcile:
        return set() if pool.habits.relies_on_reconcile else types
    # An app that polls Stripe, or asks it for each fact, does the same with no event at all.
    for outcome, steps in later:
        for step in sorted(steps & steps_that_change_facts(outcome.history)):
            without = await pool.run(outcome.plan.until(step).having(LostWebhook(step), NoReturn()), "sweep")
            return set() if without.verdict.status == "pass" else types
    return types


def _explain(outcome: Outcome, lab: Lab) -> BuildFailure:
    breach = next(iter(outcome.verdict.breaches), None)
    message = f"With no fault, {breach.text if breach else 'the plainest story cannot be finished'}."
    advice = ""
    if breach and breach.rule == "facts":
        seen = [it for it in entries(outcome.history, Observed) if it.who == breach.who][-1]
        truth = ", ".join(f"{name} = {value!r}" for name, value in seen.truth.items() if value not in (0, "none"))
        advice = (
            f"Either the app is wrong, or facts.{breach.fact} is: its expect is "
            f'"{lab.manifest.facts[breach.fact or ""].expect}", and in Stripe {truth or "nothing has happened yet"}. '
            f"If the app only needs over {PATIENCE_IN_BUILD * lab.habits.settle_seconds:g} s, raise settle_seconds."
        )
    elif outcome.plan.flow == "job" or any(entries(outcome.history, Called)) or lab.calls:
        pass
    elif breach and breach.step != "signup" and not any(entries(outcome.history, Delivered)):
        advice = f"None of the app's calls reached the twin. {lab.app.why_no_calls()}"
    output = "\n".join(outcome.log.splitlines()[-_OUTPUT_LINES:])
    lines = timeline.tell(outcome.history, outcome.plan)
    return BuildFailure(message=message, advice=advice, timeline=lines, output=output)


async def learn_references(pool: Pool, lab: Lab, outcomes: list[Outcome]) -> list[Unknown]:
    """A fact without `expect` can be judged only if it changes, and reads the same in two clean runs."""
    habits, unknown = pool.habits, []
    names = [name for name, fact in lab.manifest.facts.items() if fact.expect is None]
    if not names:
        return []
    for outcome in outcomes:
        habits.references |= outcome.references
    repeats: list[Outcome] = []

    async def repeat(outcome: Outcome) -> None:
        repeats.append(await pool.run(outcome.plan, "learn"))

    await pool.each(outcomes, repeat)
    for name in names:
        values = [seen[name] for it in outcomes for seen in it.references.values() if name in seen]
        pairs = [
            (seen[name], habits.references[key][name])
            for it in (*outcomes, *repeats)
            for key, seen in it.references.items()
            if name in seen and name in habits.references.get(key, ())
        ]
        if differing := next((pair for pair in pairs if not same(*pair)), None):
            why = f"It has no expect, and two clean runs read {differing[0]!r} and {differing[1]!r}."
        elif all(same(value, values[0]) for value in values) and outcomes[-1].plan.flow != "job":
            why = "It has no expect, and no story changes it."
        else:
            continue
        habits.unjudged.add(name)
        unknown.append(Unknown(what=f"the fact {name}", why=f"{why} Give it an expect."))
    return unknown


def abilities(lab: Lab) -> Abilities:
    database, manifest = lab.app.database, lab.manifest
    faultable = database is not None and database.can_fault
    return Abilities(
        webhook=manifest.webhook is not None,
        facts=bool(manifest.facts.keys() - lab.habits.unjudged),
        reconcile=manifest.app.reconcile is not None,
        links=frozenset(lab.app.links),
        database={it: database.actions(it) for it in ("write", "commit", "committed")}
        if database and faultable
        else {},
        cut_hangs_sdk=lab.habits.cut_hangs_sdk,
    )
