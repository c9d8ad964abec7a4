"""What makes a finding the same from run to run, and the id that names it."""

import hashlib
import re
from collections.abc import Hashable, Iterable

from faultlab.engine.plan import Plan
from faultlab.engine.trial import Outcome
from faultlab.faults.fault import Fault

Signature = tuple[str, str, str]
"""A fault's kind, the event, route or table that it is on if that tells causes apart, and its step."""


def signature(fault: Fault, plan: Plan) -> Signature:
    return fault.kind, fault.on if fault.per_point else "", f"{plan.flow} {plan.action(fault.step)}"


def causes(plan: Plan) -> tuple[Fault, ...]:
    """The faults to blame. A missing return visit beside others only uncovers them."""
    return tuple(fault for fault in plan.faults if fault.kind != "no_return") or plan.faults


def failing_action(outcome: Outcome) -> str:
    """The step after which it went wrong. Empty for the new purchase that follows a fault."""
    return outcome.plan.action(outcome.verdict.breaches[0].step)


def identity(outcome: Outcome) -> Hashable:
    """What went wrong, in which direction and at which step, and the faults or the story that led there."""
    plan, harms = outcome.plan, sorted(map(repr, outcome.verdict.harms))
    if plan.faults:
        return *harms, failing_action(outcome), *sorted(signature(fault, plan) for fault in causes(plan))
    return *harms, *(step.action for step in plan.steps)


def finding_id(outcome: Outcome) -> str:
    breach, lead = outcome.verdict.breaches[0], next(iter(causes(outcome.plan)), None)
    subject = breach.fact if breach.rule in ("facts", "once") else breach.rule
    step = (lead and outcome.plan.action(lead.step)) or failing_action(outcome)
    name = re.sub(r"[^a-z0-9]+", "-", f"{subject} {lead.kind if lead else ''} {step}".lower()).strip("-")
    return f"{name[:70]}-{_digest(identity(outcome))[:6]}"


def former_ids(outcome: Outcome, accepted: Iterable[str]) -> list[str]:
    """Those of the accepted ids that named this finding when ids told neither step nor direction."""
    plan, breach = outcome.plan, outcome.verdict.breaches[0]
    harm = breach.harm
    if breach.rule == "facts" and not isinstance(breach.expected, bool | str):
        harm = (*harm[:2], None)
    points = [(it.kind, (it.on or plan.action(it.step)) if it.per_point else "") for it in causes(plan)]
    ending = _digest((*harm, *sorted(points), *(step.action for step in plan.steps if not points)))[:4]
    return [id for id in accepted if id.endswith(f"-{ending}")]


def _digest(value: object) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()
