"""Words a failed trial as a finding."""

import re
from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from faultlab.engine.outcome import Outcome
from faultlab.engine.plan import dump_fault
from faultlab.engine.results import Finding, Reproduced
from faultlab.engine.run_log import Settings
from faultlab.engine.triage import timeline
from faultlab.engine.triage.ids import finding_id
from faultlab.engine.trial.rules import METERING
from faultlab.manifest import TRUTH_NAMES, evaluate, gives_time
from faultlab.twin.currencies import format_amount
from graders.history import STRANGER, Acted, Exited, Observed, Waited, entries, has
from graders.rules.own import rule_of
from graders.verdict import Breach

# For rules that any story may break.
_FIXES: dict[tuple[str | None, ...], str] = {
    ("subscriptions", "plan"): "Change the price on the existing subscription, or end the old one as the new begins.",
}


def _wrong(breach: Breach) -> str:
    """What is wrong, as a clause."""
    return f"the rule {rule} is broken: {breach.actual}" if (rule := rule_of(breach.fact)) else breach.text


def title(outcome: Outcome) -> str:
    breach, faults = outcome.verdict.breaches[0], outcome.plan.causes
    if not faults:
        acts = [act.text for act in entries(outcome.history, Acted) if act.step == breach.step]
        when = f"After {_lower(acts[-1])}" if acts else "With no fault"
        return f"{when}, {_wrong(breach)}"
    subject = " together with ".join([faults[-1].describe(), *(_lower(it.describe()) for it in faults[-2::-1])])
    if rule := rule_of(breach.fact):
        return f"{subject} breaks the rule {rule}: {breach.actual}"
    if breach.rule == "facts":
        whose = "that person's " * (breach.who == STRANGER)
        return f"{subject} leaves {whose}{breach.fact} at {_shown(breach.actual)}, not {_shown(breach.expected)}"
    return f"{subject.rstrip(',')}: {breach.text}"


def circumstances(outcome: Outcome) -> str:
    """How to see a warning again, and for an app that exited, the last error that it printed."""
    plan = outcome.plan
    faults = " and ".join(_lower(fault.describe()).rstrip(",") for fault in plan.causes)
    only = " ".join(f"--only {name}" for name in (plan.story.name, *(fault.kind for fault in plan.causes)))
    errors = [line.strip() for line in outcome.log.splitlines() if re.search(r"(Error|Exception)\b.*: ", line)]
    last = f" Its last error: {errors[-1][:200]}" if errors and has(outcome.history, Exited) else ""
    return f"Seen with {faults or 'no fault'} ({only}).{last}"


def _lower(text: str) -> str:
    return text if text.startswith("Stripe") else text[0].lower() + text[1:]


def _shown(value: Any) -> str:
    text = repr(int(value) if isinstance(value, float) and value.is_integer() else value)
    return text if len(text) <= 60 else f"{text[:59]}…"


def describe(outcome: Outcome, settings: Settings, *, harsh: bool) -> Finding:
    plan, breach = outcome.plan, outcome.verdict.breaches[0]
    lead, rule = next(iter(plan.causes), None), rule_of(breach.fact)
    seen = [it for it in entries(outcome.history, Observed) if it.who == breach.who or not breach.who]
    return Finding(
        id=finding_id(outcome),
        axis=lead.axis if lead else plan.story.axis,
        tier="harsh" if harsh else "core",
        title=title(outcome),
        story=plan.story.name,
        faults=[dump_fault(fault) for fault in plan.faults],
        rule=rule or breach.rule,
        fact=None if rule else breach.fact,
        expected=breach.expected,
        actual=False if rule else breach.actual,
        reproduced=Reproduced(failed=0, of=0),
        steps=[asdict(step) for step in plan.steps],
        timeline=timeline.tell(outcome.history, plan),
        truth=dict(seen[-1].truth) if seen else {},
        stake="" if rule else _stake(outcome, breach, settings),
        fix=lead.fix if lead else "" if rule else _FIXES.get(breach.kind or (), plan.story.fix),
        assumes=" ".join(_assumptions(outcome, breach, settings)),
        history=list(outcome.history),
        log=outcome.log,
    )


def _assumptions(outcome: Outcome, breach: Breach, settings: Settings) -> Iterator[str]:
    plan = outcome.plan
    if not plan.faults and breach.rule == "facts" and (expect := settings.expects.get(breach.fact or "")):
        yield f'No fault is involved, so check that "{expect}" is the rule that you mean.'
    if rule_of(breach.fact) == METERING:
        yield "With no fault, each use put one unit on Stripe's meter at once."
    if breach.who == STRANGER:
        yield "The Stripe account sells something else too, or may come to."
    if plan.story.assumes:
        yield plan.story.assumes
    waited = next((it for it in reversed(outcome.history) if isinstance(it, Waited) and not it.in_story), None)
    if waited and waited.shortfall and (plan.jumps or plan.disrupts):
        yield f"{waited.shortfall} The finding assumes that nothing of the app's would put it right later."
    elif waited and waited.seconds and (plan.jumps or settings.worker):
        yield f"The app had {timeline.span(waited.seconds)} on its own clock to put it right, and needs no longer."


def _stake(outcome: Outcome, breach: Breach, settings: Settings) -> str:
    """The price of one purchase, scaled by how far the fact is out where it grows with each purchase."""
    expect = settings.expects.get(breach.fact or "") if breach.rule == "facts" else None
    if outcome.price is None or breach.rule == "as_once" or breach.fact in settings.mail_facts:
        return ""
    amount, currency = outcome.price
    share = breach.actual - breach.expected if breach.rule == "once" else 1
    if expect and not gives_time(expect) and all(type(it) in (int, float) for it in (breach.actual, breach.expected)):
        nothing = dict.fromkeys(TRUTH_NAMES, 0) | {"status": "none", "plan": "none", "currency": currency}
        one = nothing | dict.fromkeys(("payments", "orders", "invoices_paid", "periods_paid"), 1)
        one["amount_paid"] = amount
        try:
            worth = evaluate(expect, one) - evaluate(expect, nothing)
            cents = "amount_" in expect and not worth
            share = abs((breach.actual - breach.expected) / (amount if cents else worth))
        except (ValueError, TypeError, ZeroDivisionError):
            pass
    return format_amount(round(amount * share), currency)
