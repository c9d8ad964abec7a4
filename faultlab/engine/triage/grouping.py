"""Which cases have one cause: a place in the app's code, and what goes wrong there."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass

from faultlab.engine.outcome import Outcome
from faultlab.engine.results import Diagnosis
from faultlab.engine.trace import is_sparse
from faultlab.engine.triage.likeness import includes, seems_like
from faultlab.faults.crashes.crash_after_reply import CrashAfterReply
from faultlab.stories import plainest
from graders.history import Visited, Wrote, entries, has


@dataclass(frozen=True)
class Diagnosed:
    outcome: Outcome
    diagnosis: Diagnosis

    @property
    def family(self) -> str:
        """What the app was not ready for."""
        fault = next(iter(self.outcome.plan.causes), None)
        if fault is None or fault.uncovers:
            return "story"
        if fault.axis == "authenticity":
            return f"trust in {fault.channel}"
        return "error" if fault.disrupts else "repeat" if fault.axis == "idempotence" else "order"

    @property
    def is_traced(self) -> bool:
        """Whether enough of its code was seen to tell two causes in one handler apart."""
        return bool(self.diagnosis.code) and not any(is_sparse(it.file) for it in self.diagnosis.code)

    @property
    def is_race(self) -> bool:
        return any(it.is_race for it in self.outcome.plan.causes)

    @property
    def only_reorders(self) -> bool:
        """The fault left the same lines and writes as with none, in another order, as an error and a retry may."""
        seen = self.diagnosis
        is_compared = self.outcome.plan.faults and seen.written and has(self.outcome.history, Wrote)
        return bool(is_compared) and not (seen.changed or seen.new_lines or self.is_race)

    @property
    def ends_at_return_page(self) -> bool:
        """Whether the step that went wrong has one, or would have but for a fault."""
        step, plan = self.outcome.verdict.breaches[0].step, self.outcome.plan
        is_kept_from_it = any(it.uncovers for it in plan.causes)
        return is_kept_from_it or any(it.step == step for it in entries(self.outcome.history, Visited))

    @property
    def hard_steps(self) -> set[str]:
        """What sets its story apart from the plainest."""
        plan = self.outcome.plan
        return {it.action for it in plan.steps} - {it.action for it in plainest(plan.flow).steps}

    def places(self, *ways: str) -> set[str]:
        return {place for place, way in self.diagnosis.changed.items() if way in ways}

    @property
    def suspects(self) -> Hashable:
        """What the faults are on, and the two likeliest functions in either order."""
        functions = frozenset((it.file, it.function) for it in self.diagnosis.code[:2])
        return tuple((it.kind, it.on) for it in self.outcome.plan.causes), functions

    @property
    def function(self) -> tuple[str, str]:
        return self.diagnosis.code[0].file, self.diagnosis.code[0].function


def groups(cases: Mapping[str, Diagnosed]) -> list[list[str]]:
    """The plainest case of each group comes first."""
    found: list[list[str]] = []
    for id, case in cases.items():
        alike = [group for group in found if any(same_cause(cases[it], case) for it in group)]
        # A case that shares its cause with two groups shows that they are one.
        found = [it for it in found if it not in alike] + [[*(it for group in alike for it in group), id]]
    order = list(cases).index
    return sorted((sorted(it, key=order) for it in found), key=lambda it: order(it[0]))


def same_cause(one: Diagnosed, other: Diagnosed) -> bool:
    if not (one.is_traced and other.is_traced):
        return seems_like(one.outcome, other.outcome)
    if includes(other.outcome, one.outcome):
        return True
    if _falls_in_lost_work(one, other) or _falls_in_lost_work(other, one):
        return True
    if one.places("again") & other.places("again"):
        # A race that a plain repeat explains has been shrunk to that. One that is left needs a mend of its own.
        return one.is_race == other.is_race
    needs_page = any(it.uncovers for it in one.outcome.plan.causes) and other.ends_at_return_page
    if needs_page and one.places("missing") & other.places("missing"):
        # Only the return page does that work, so whatever stops the page loses it.
        return True
    ours, theirs = one.diagnosis, other.diagnosis
    if one.is_race and other.is_race and _share(ours.written, theirs.written):
        # One write that no lock guards, however it is overtaken.
        return True
    if one.only_reorders and other.only_reorders and ours.code[0] == theirs.code[0]:
        return True
    if {one.family, other.family} == {"story", "order"} and ours.course and ours.course == theirs.course:
        # The fault only brought about an order of things that a story has by itself.
        return one.outcome.verdict.breaches[0].harm == other.outcome.verdict.breaches[0].harm
    if one.family != other.family:
        return False
    if one.family == "story":
        return _same_logic(one, other)
    if one.places("again") and other.places("again"):
        return False
    if one.family == "repeat" and not (ours.changed and theirs.changed) and seems_like(one.outcome, other.outcome):
        # Only a comparison shows what was done again, and a slow worker can leave a trace with none.
        return True
    if _share(ours.struck[:1], theirs.struck[:1]) or _share(ours.new_lines, theirs.new_lines):
        return True
    if one.family == "order" and one.suspects == other.suspects:
        return True
    is_uncaught = one.family == "error" and not (ours.new_lines or theirs.new_lines)
    if is_uncaught and one.places("missing") & other.places("missing"):
        # The same work is lost, and no line of the app's tells the two ways apart.
        return True
    # Two errors that are caught at different lines are two bugs, even in one function.
    caught_apart = one.family == "error" and ours.new_lines and theirs.new_lines
    return one.function == other.function and not caught_apart


def _falls_in_lost_work(crash: Diagnosed, after_reply: Diagnosed) -> bool:
    """A crash amid work that is kept only in memory loses it or not by chance, and so may pass when it is traced."""
    is_in_memory = not after_reply.diagnosis.has_queue and after_reply.places("missing")
    if not (is_in_memory and any(isinstance(it, CrashAfterReply) for it in after_reply.outcome.plan.causes)):
        return False
    is_compared = crash.diagnosis.changed or crash.diagnosis.course
    functions = {(it.file, it.function) for it in after_reply.diagnosis.code}
    return crash.family == "error" and crash.outcome.plan.restarts and not is_compared and crash.function in functions


def _same_logic(one: Diagnosed, other: Diagnosed) -> bool:
    """With no fault nothing can be compared, and one handler may hold several bugs. So the stories must meet too."""
    if one.outcome.verdict.breaches[0].harm != other.outcome.verdict.breaches[0].harm:
        return one.diagnosis.code[0] == other.diagnosis.code[0] and one.hard_steps == other.hard_steps
    in_one_place = one.function == other.function or _share(one.diagnosis.written, other.diagnosis.written)
    meet = not one.hard_steps.isdisjoint(other.hard_steps) or one.hard_steps == other.hard_steps
    return seems_like(one.outcome, other.outcome) or (in_one_place and meet)


def _share(one: Sequence[str], other: Sequence[str]) -> bool:
    return not set(one).isdisjoint(other)
