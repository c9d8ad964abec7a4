"""Has `graders` judge a run's log, and words the result."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

from faultlab import waits
from faultlab.engine.outcome import Outcome
from faultlab.engine.plan import Plan
from faultlab.engine.results import BuildFailure, Diagnosis, Finding, Report, Reproduced, Unknown
from faultlab.engine.run_log import RunLog
from faultlab.engine.triage import timeline
from faultlab.engine.triage.findings import describe, title
from faultlab.engine.triage.grouping import Diagnosed, groups
from faultlab.engine.triage.harm import gravity
from faultlab.engine.triage.ids import finding_id, former_ids
from faultlab.engine.triage.warnings import warnings_of
from faultlab.manifest import names_of
from faultlab.stories import plainest
from graders.history import Called, Delivered, Observed, Requested, entries, has
from graders.run_record import Case, Role, RunRecord, Trial
from graders.runs import Judgement

_OUTPUT_LINES = 30
_NO_FACTS = (
    "No fact could be used, so only the money rules were checked: that one request never charges, "
    "refunds or subscribes twice. Add [facts] to check what the app believes."
)
_ONLY_RULES = (
    "No fact could be used, so only [rules] and the money rules were checked. "
    "Add [facts] to check what the app believes."
)


def judge(log: RunLog, cases: Mapping[str, Case] | None = None) -> Judgement:
    summary, cases = log.summary, cases or {}
    named = [id for case in cases.values() for id in (case.smallest, *case.repeats, case.backdated) if id]
    counted = log.of("build", "story", "sweep", "support", "harsh", "search", "second run", "without events")
    trials = {it.id: _for_graders(it, log.roles[it.id]) for it in (*counted, *(log[id] for id in named))}
    about = tuple(summary.incidents), summary.built, summary.finished, summary.why_no_writes
    return Judgement(RunRecord(summary.settings.scope, trials, cases, *about, summary.left))


def _for_graders(outcome: Outcome, role: Role) -> Trial:
    plan, story = outcome.plan, outcome.plan.story
    if plan.faults:
        lead = plan.faults[0]
        seen = outcome.history, outcome.verdict, lead.kind, lead.channel, lead.on
        return Trial(role, story.name, lead.axis, *seen, by_chance=lead.orders_by_chance)
    hard = frozenset(step.name for step in plan.steps if story.hard and step not in plainest(plan.flow).steps)
    return Trial(role, story.name, story.axis, outcome.history, outcome.verdict, hard_steps=hard)


def report_of(log: RunLog) -> Report:
    summary, settings, cases = log.summary, log.summary.settings, _cases(log)
    judged = judge(log, cases)
    shown = {id: _example(cases[id], log) for id in judged.findings}
    findings = _findings({id: cases[id] for id in shown}, shown, log)
    told = [log[id] for id in judged.trials]
    stories = {it.plan.story.name: it for it in told if not it.plan.faults}
    return Report(
        verdict=judged.verdict,
        scores=judged.scores,
        trials=summary.trials,
        seconds=summary.seconds,
        findings=findings,
        unknown=[Unknown(what=what, why=why) for what, why in judged.unknown],
        manifest=settings.manifest,
        build_failure=build_failure(log, judged),
        warnings=warnings_of(told) if judged.build.passed else [],
        notes=[*summary.notes, *_notes_on_accepted(log, judged, shown), *_notes(log, judged)],
        suggestion=summary.suggestion,
        money_only=judged.build.passed and not (judged.has_facts or settings.rules),
        nothing_applied=judged.nothing_applied,
        only=list(settings.only),
        changed=None if settings.changed is None else list(settings.changed),
        skipped=list(settings.skipped),
        counts={str(axis): count for axis, count in judged.counts.items()},
        untried=judged.untried,
        cells=judged.cells,
        coverage=summary.coverage,
        grid=judged.grid,
        searched=summary.searched,
        seed=settings.seed,
        jobs=summary.jobs,
        isolated=summary.isolated,
        interrupted=not (summary.finished or summary.left),
        left=summary.left,
        manifest_in_repository=settings.manifest_in_repository,
        footprints={name: it.footprint for name, it in (stories | shown).items() if it.footprint},
    )


def _cases(log: RunLog) -> dict[str, Case]:
    """With failures that an interruption left unexamined, as provisional."""
    cases = {id: case for id, case in log.summary.cases.items() if log[case.smallest].failed}
    for outcome in log.unexamined():
        cases.setdefault(finding_id(outcome), Case(title(outcome), outcome.id, log.roles[outcome.id] == "harsh"))
    return cases


def _example(case: Case, log: RunLog) -> Outcome:
    smallest = log[case.smallest]
    repeats = (log[id] for id in case.repeats)
    return next(
        (it for it in repeats if it.failed and it.all_fired and finding_id(it) == finding_id(smallest)), smallest
    )


def _findings(cases: Mapping[str, Case], shown: Mapping[str, Outcome], log: RunLog) -> list[Finding]:
    settings, diagnoses, described = log.summary.settings, log.summary.diagnoses, dict[str, Finding]()
    for id, case in cases.items():
        plan = shown[id].plan
        more = {
            "id": id,
            "reproduced": Reproduced(failed=sum(log[it].failed for it in case.repeats), of=len(case.repeats)),
            "accepted": settings.accept.get(id),
            "also": sorted({_label(log[it].plan, plan) for it in case.members} - {_label(plan, plan)}),
        }
        described[id] = describe(shown[id], settings, diagnoses.get(id), harsh=case.harsh).model_copy(update=more)
    findings = []
    for harsh in (False, True):
        tier = {id: Diagnosed(shown[id], diagnoses.get(id, Diagnosis())) for id in cases if cases[id].harsh == harsh}
        for group in sorted(groups(tier), key=lambda ids: min(gravity(shown[it], settings) for it in ids)):
            # So that a group is accepted only when all of it is.
            lead, *rest = sorted(map(described.__getitem__, group), key=lambda it: bool(it.accepted))
            symptoms = [it.model_copy(update={"like": lead.id}) for it in rest]
            findings.append(lead.model_copy(update={"symptoms": symptoms}))
    return findings


def _label(plan: Plan, smallest: Plan) -> str:
    """A failure by its fault or story, with its point where that is all that sets it apart."""
    if not plan.faults:
        return plan.story.name
    fault = plan.causes[0]
    same_kind = any(it.kind == fault.kind for it in smallest.faults)
    return f"{fault.kind} ({fault.on or fault.step or 'every step'})" if same_kind else fault.kind


def build_failure(log: RunLog, judged: Judgement) -> BuildFailure | None:
    if not judged.build.failed:
        return None
    if judged.build.culprit is None:
        error = next(it for it in log.summary.incidents if it.kind == "no start")
        return BuildFailure(message=error.detail, output=error.output)
    outcome, settings = log[judged.build.culprit], log.summary.settings
    history, breach, advice = outcome.history, next(iter(outcome.verdict.breaches), None), ""
    bought = any(it.asks_for != "account" for it in entries(history, Requested))
    if breach and breach.rule == "facts":
        seen = [it for it in entries(history, Observed) if it.who == breach.who][-1]
        truth = ", ".join(f"{name} = {value!r}" for name, value in seen.truth.items() if value not in (0, "none"))
        advice = (
            f"Either the app is wrong, or facts.{breach.fact} is: its expect is "
            f'"{settings.expects.get(breach.fact or "")}", and in Stripe {truth or "nothing has happened yet"}. '
            f"If the app only needs over {waits.BUILD_PATIENCE * settings.settle_seconds:g} s, raise settle_seconds."
        )
    elif breach and bought and log.summary.why_no_calls and not (has(history, Called) or has(history, Delivered)):
        advice = f"None of the app's calls reached the twin. {log.summary.why_no_calls}"
    return BuildFailure(
        message=f"With no fault, {breach.text if breach else 'the plainest story cannot be finished'}.",
        advice=advice,
        timeline=timeline.tell(history, outcome.plan),
        output="\n".join(outcome.log.splitlines()[-_OUTPUT_LINES:]),
    )


def _notes_on_accepted(log: RunLog, judged: Judgement, shown: Mapping[str, Outcome]) -> Iterator[str]:
    settings = log.summary.settings
    if stories := [it.plan.story.name for id, it in shown.items() if id in settings.accept and not it.plan.faults]:
        yield f"No fault was tried in a story that an accepted finding fails by itself: {', '.join(stories)}."
    unmatched = settings.accept.keys() - shown.keys()
    replacements: dict[str, list[str]] = defaultdict(list)
    for id, outcome in shown.items():
        for former in former_ids(outcome, unmatched) if id not in settings.accept else ():
            replacements[former].append(f"{id} ({title(outcome)})")
    for id in sorted(unmatched):
        if now := replacements.get(id):
            which = "those that you meant" if len(now) > 1 else "this, if it is what you meant"
            mend = f"Under [checks.accept], replace it with {which}: {'; '.join(now)}."
            yield f"{id} is an id of an earlier release. {mend}"
        elif judged.build.passed and log.summary.finished and not settings.only and settings.changed is None:
            yield f"{id} is accepted under [checks], but was not found. If it is fixed, remove it there."


def _note_on_usage(log: RunLog) -> Iterator[str]:
    """Where each use is not one unit on a meter, only the user can say what should be billed."""
    settings = log.summary.settings
    named = any("usage_billed" in names_of(it) for it in (*settings.expects.values(), *settings.rules.values()) if it)
    for story in log.of("story", "support") if not named else ():
        truths = (it.truth for it in entries(story.history, Observed) if it.truth.get("subscriptions"))
        if odd := next((it for it in truths if it.get("usage_asked") != it.get("usage_billed")), None):
            yield (
                f"Stripe's meters were not checked: with no fault, usage_asked = {odd['usage_asked']} gave "
                f"usage_billed = {odd['usage_billed']}. If use is metered, say what should hold under [rules]."
            )
            return


def _notes(log: RunLog, judged: Judgement) -> Iterator[str]:
    if only := log.summary.settings.only:
        yield f"This is a partial run, of only {', '.join(only)}."
    if idle := judged.idle_faults:
        yield f"Not scored, since they did not fire, or could not have failed in this app: {', '.join(idle)}."
    if judged.build.passed and not judged.has_facts:
        yield _ONLY_RULES if log.summary.settings.rules else _NO_FACTS
    yield from _note_on_usage(log)
    yield from (f"Outside --only, and so not examined: {title(it)}." for it in log.of("support") if it.failed)
