"""For `--changed`: which steps of which stories run code that has been edited."""

from collections.abc import Sequence, Set
from dataclasses import dataclass

from faultlab.engine.memory.outline import Function
from faultlab.engine.memory.record import Mark, mark_of
from faultlab.engine.outcome import Outcome
from faultlab.engine.plan import Plan
from faultlab.engine.planning.entry import Entry
from faultlab.engine.planning.packing import span_of
from faultlab.engine.trace import Handling
from faultlab.engine.triage.diagnosis.sources import Sources
from faultlab.faults.network import OnLink
from graders.history import RETURN_PAGE


@dataclass(frozen=True)
class Changes:
    places: frozenset[tuple[str, str]]
    """The steps in which an edited function ran, each with the request or event that ran it."""
    reached: frozenset[Function]
    in_every_event: bool
    """Whether one ran for each event that the app was seen to work on."""
    troubles: Set[Mark]
    """What has not passed before is tried again, wherever the edits are."""
    lags: bool
    """Whether the app works in the background, where the return page may have got ahead of that."""

    @classmethod
    def seen_in(
        cls, traced: Sequence[Outcome], edited: Set[Function], sources: Sources, troubles: Set[Mark], *, lags: bool
    ) -> "Changes":
        seen = [
            (outcome.plan.action(it.step), it, _functions(it, lags=lags) & edited)
            for outcome in traced
            for it in sources.named(outcome.trace)
        ]
        places = frozenset((action, it.cause) for action, it, ran in seen if ran)
        reached = frozenset(function for _, _, ran in seen for function in ran)
        return cls(places, reached, all(ran for _, it, ran in seen if it.is_event), troubles, lags)

    def touch_story(self, plan: Plan) -> bool:
        in_trouble = {place for _, _, place in self.troubles}
        places = {plan.story.name, *(f"{plan.flow.name} {it.action}" for it in plan.steps), f"{plan.flow.name} "}
        return bool({it for it, _ in self.places} & {it.action for it in plan.steps} or in_trouble & places)

    def touch(self, entry: Entry) -> bool:
        return self._meets_an_edit(entry) or mark_of(entry.plan) in self.troubles

    def _meets_an_edit(self, entry: Entry) -> bool:
        plan, fault, span = entry.plan, entry.fault, span_of(entry)
        if isinstance(fault, OnLink) and fault.link == "webhook" and not self.in_every_event:
            # It spoils only the reply. The handler sees a duplicate at most, and that is tried anyway.
            return False
        if fault.disrupts and fault.stays_in_step:
            steps = {plan.action(fault.step)}
        elif span is None and not (plan.restarts or entry.may_stop):
            # Such as a forgery, which strikes before the payment and runs its handler.
            steps = {it.action for it in plan.story.steps}
        else:
            steps = set(map(plan.action, [fault.step, *(span or ())]))
        causes = {cause for action, cause in self.places if action in steps}
        return bool(causes - {RETURN_PAGE} if entry.return_page is False and not self.lags else causes)


def _functions(handling: Handling, *, lags: bool) -> frozenset[Function]:
    """Work in the background may fall while the facts are read."""
    return frozenset(
        frame.function for stack in (*handling.ran, *(handling.amid_facts if lags else ())) for frame in stack
    )
