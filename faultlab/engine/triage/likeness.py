"""Which failures look alike, going by their faults and harms alone."""

from faultlab.engine.outcome import Outcome
from faultlab.engine.planning.ruling_out import lineage
from faultlab.faults.points import Abilities
from graders.history import Delivered, entries


def includes(failure: Outcome, plainer: Outcome) -> bool:
    """Whether its fault includes the other's, at the same event, route or table, and does the same harm."""
    causes, harms = (
        (failure.plan.causes, plainer.plan.causes),
        {it.verdict.breaches[0].harm for it in (failure, plainer)},
    )
    if len(harms) > 1 or any(len(it) != 1 for it in causes) or causes[0][0].kind == causes[1][0].kind:
        return False
    return plainer.plan.signature(causes[1][0])[:2] in {it[:2] for it in lineage(causes[0][0], failure, Abilities())}


def seems_like(one: Outcome, other: Outcome) -> bool:
    """Whether two shrunk failures look like one cause that shows at two steps or points, with no code to go by."""
    first, second = one.verdict.breaches[0], other.verdict.breaches[0]
    points = [[it.plan.signature(fault)[:2] for fault in it.plan.causes] for it in (one, other)]
    if first.harm != second.harm:
        return False
    if includes(other, one):
        return True
    if [kind for kind, _ in points[0]] != [kind for kind, _ in points[1]]:
        return False
    if not one.plan.faults:
        # Stories that go wrong on the same events: say, every way in which a subscription ends.
        return set() < _events_at_failure(one) <= _events_at_failure(other)
    # Two calls that each charge twice leave the same value, and are two bugs.
    same_value = (first.expected, first.actual) == (second.expected, second.actual) and first.rule != "once"
    return points[0] == points[1] or same_value


def _events_at_failure(outcome: Outcome) -> set[str]:
    step = outcome.verdict.breaches[0].step
    return {sent.type for sent in entries(outcome.history, Delivered) if sent.step == step}
