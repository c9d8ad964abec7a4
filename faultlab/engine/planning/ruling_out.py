"""Which of the sweep's plans need no trial, given those that have failed."""

from collections import Counter

from faultlab.engine.outcome import Outcome
from faultlab.engine.plan import Plan, Signature
from faultlab.faults.fault import Fault
from faultlab.faults.points import Abilities, StoryPoints

# Each failure costs a whole deadline, and a cell that has failed cannot fail more.
_MOST_FAILURES_PER_FAULT = 8
_MOST_UNKNOWN_PER_FAULT = 6


def lineage(fault: Fault, outcome: Outcome, can: Abilities) -> set[Signature]:
    """The signatures of the fault and of the plainer ones that it includes."""
    story = StoryPoints(outcome.plan.steps, outcome.history, can)
    return set(map(outcome.plan.signature, (fault, *fault.simpler(story))))


class RuledOut:
    def __init__(self) -> None:
        self._failing_alone: set[Signature] = set()
        self._suspected: set[Signature] = set()
        self._failures: list[Plan] = []
        self._unknowns: Counter[str] = Counter()

    def note(self, outcome: Outcome, *, accepted: bool) -> None:
        """An accepted failure rules out nothing but stacking, since it must hide no other."""
        plan = outcome.plan
        if outcome.failed and len(plan.causes) == 1 and outcome.all_fired:
            self._failing_alone.add(plan.signature(plan.causes[0]))
        if outcome.failed and plan.faults and not accepted:
            self._failures.append(plan)
        if outcome.verdict.status == "unknown" and plan.faults:
            self._unknowns[plan.faults[0].kind] += 1

    def suspect(self, outcome: Outcome) -> None:
        """A failure before its deadline shows what is likely to fail, and rules out nothing."""
        if len(outcome.plan.causes) == 1 and outcome.all_fired:
            self._suspected.add(outcome.plan.signature(outcome.plan.causes[0]))

    def stacks_on_a_failure(self, plan: Plan) -> bool:
        return any(plan.signature(fault) in self._failing_alone for fault in plan.faults)

    def includes_a_failure(self, plan: Plan, story: Outcome | None, can: Abilities) -> bool:
        """Whether its fault, or a plainer one, has failed alone at the same event, route or table, in any step."""
        failing = {it[:2] for it in self._failing_alone | self._suspected}
        return bool(failing) and any(it[:2] in failing for it in _family(plan.faults[0], plan, story, can))

    def covers(self, plan: Plan, story: Outcome | None, can: Abilities) -> bool:
        """Faults are not stacked on one that fails alone, and a failed cell is not tried again for one cause."""
        lead = plan.faults[0]
        failures = [it for it in self._failures if it.faults[0].kind == lead.kind]
        if len(failures) >= _MOST_FAILURES_PER_FAULT or self._unknowns[lead.kind] >= _MOST_UNKNOWN_PER_FAULT:
            return True
        # In another story the same fault may do another harm, so only this story's failure rules it out.
        here = [it for it in failures if it.steps == plan.steps and it.signature(it.faults[0]) == plan.signature(lead)]
        if here:
            return any(it.occurrence == plan.occurrence for it in here)
        plainer = {it[:2] for it in _family(lead, plan, story, can) if it[0] != lead.kind} if failures else set()
        alone = {it.signature(it.faults[0])[:2] for it in self._failures if len(it.causes) == 1}
        helpers = (_family(fault, plan, story, can) for fault in plan.faults[1:])
        return bool(plainer & alone) or any(it & self._failing_alone for it in helpers)


def _family(fault: Fault, plan: Plan, story: Outcome | None, can: Abilities) -> set[Signature]:
    return lineage(fault, story, can) if story else {plan.signature(fault)}
