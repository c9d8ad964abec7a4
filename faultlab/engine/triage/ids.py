"""What makes a finding the same from run to run, and the id that names it."""

import hashlib
import re
from collections.abc import Hashable, Iterable

from faultlab.engine.outcome import Outcome
from graders.rules.own import rule_of


def failing_action(outcome: Outcome) -> str:
    """The step after which it went wrong. Empty for the new purchase that follows a fault."""
    return outcome.plan.action(outcome.verdict.breaches[0].step)


def identity(outcome: Outcome) -> Hashable:
    """What went wrong, in which direction and at which step, and the faults or the story that led there."""
    plan, harms = outcome.plan, sorted(map(repr, outcome.verdict.harms))
    if plan.faults:
        return *harms, failing_action(outcome), *sorted(plan.signature(fault) for fault in plan.causes)
    return *harms, *(step.action for step in plan.steps)


def finding_id(outcome: Outcome) -> str:
    # Search may find the same faults in either order.
    breach, lead = outcome.verdict.breaches[0], min(outcome.plan.causes, key=outcome.plan.signature, default=None)
    breach = breach.stands_for or breach
    subject = (rule_of(breach.fact) or breach.fact) if breach.rule in ("facts", "once") else breach.rule
    step = (lead and outcome.plan.action(lead.step)) or failing_action(outcome)
    step = step.removeprefix("own:")
    name = re.sub(r"[^a-z0-9]+", "-", f"{subject} {lead.kind if lead else ''} {step}".lower()).strip("-")
    return f"{name[:70]}-{_digest(identity(outcome))[:6]}"


def former_ids(outcome: Outcome, accepted: Iterable[str]) -> list[str]:
    """Those of the accepted ids that named this finding when ids told neither step nor direction."""
    plan, breach = outcome.plan, outcome.verdict.breaches[0]
    breach = breach.stands_for or breach
    harm = breach.harm
    if breach.rule == "facts" and not isinstance(breach.expected, bool | str):
        harm = (*harm[:2], None)
    points = [(it.kind, (it.on or plan.action(it.step)) if it.per_point else "") for it in plan.causes]
    ending = _digest((*harm, *sorted(points), *(step.action for step in plan.steps if not points)))[:4]
    return [id for id in accepted if id.endswith(f"-{ending}")]


def _digest(value: object) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()
