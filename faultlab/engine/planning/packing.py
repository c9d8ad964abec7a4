"""Lets one trial carry several of the sweep's entries, so that they share the cost of the story."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from faultlab.engine.outcome import Outcome
from faultlab.engine.plan import Plan
from faultlab.engine.planning.entry import Entry
from faultlab.faults.fault import THE_END, Fault
from faultlab.stories import Step
from graders.history import Entry as Happening
from graders.history import Missed, Observed, Stopped, Struck, Told, entries
from graders.references import References

# All of them are run again, one by one, when the trial does not pass and it is not clear why.
_MOST_MEMBERS = 12


@dataclass
class Pack:
    members: list[Entry]
    _story: tuple[Step, ...] = ()
    _taken: dict[str, Hashable] = field(default_factory=dict)
    """The steps that have a fault, and what another must have in common with it to strike there too."""
    _return_page: bool | None = None

    @classmethod
    def around(cls, entry: Entry) -> "Pack":
        pack = cls([], entry.plan.story_alone.steps)
        pack.add(entry)
        return pack

    def has_room_for(self, entry: Entry, story: tuple[Step, ...], span: Sequence[str]) -> bool:
        """Only where the trial would take all of the entry's own steps."""
        if len(self.members) >= _MOST_MEMBERS or {self._return_page, entry.return_page} >= {True, False}:
            return False
        if any(it in self._taken and not (self._taken[it] and self._taken[it] == _sort(entry)) for it in span):
            return False
        if _must_end_there(entry, span) and len(story) != len(self._story):
            return False
        return self._story[: len(story)] == story and not any(it.fault == entry.fault for it in self.members)

    def add(self, entry: Entry) -> None:
        self.members.append(entry)
        self._taken |= dict.fromkeys(span_of(entry) or (), _sort(entry))
        self._return_page = self._return_page if entry.return_page is None else entry.return_page

    @property
    def plan(self) -> Plan:
        # Those that share are armed first, while the events that they copy still stand as they are.
        faults = sorted(
            (it for member in self.members for it in member.plan.faults), key=lambda it: not it.shares_steps
        )
        longest = max((it.plan for it in self.members), key=lambda it: (len(it.story_alone.steps), len(it.steps)))
        return longest.having(*sorted(dict.fromkeys(faults), key=lambda it: it.uncovers))

    def outcome_for(self, member: Entry, whole: Outcome) -> Outcome:
        """The trial as this member's own. The others' faults are only told, so that they excuse nothing."""
        history = tuple(_seen_by(member.plan.faults, whole))
        return replace(
            whole, plan=member.plan, history=history, in_company=True, id=f"{whole.id}.{self.members.index(member)}"
        )

    def uncompared(self, whole: Outcome, references: References) -> list[str]:
        """Steps after which facts without `expect` had no reference, as when the customer tried twice."""
        story = {it.name for it in self._story}
        seen = (it for it in entries(whole.history, Observed) if it.situation and it.step in story)
        return [it.step for it in seen if it.situation not in references]

    def suspects(self, whole: Outcome, uncompared: Sequence[str] = ()) -> list[Entry]:
        """The members that struck where the trial went wrong or checked less, or all of them."""
        wrong = [it.step for it in whole.verdict.breaches] or [it.step for it in entries(whole.history, Stopped)]
        steps = [*wrong, *uncompared][:1]
        if steps and steps[0] not in (it.name for it in self._story[:-1]):
            steps.append(THE_END)
        return [it for it in self.members if set(steps) & set(span_of(it) or ())] or self.members


def packs_of(waiting: Sequence[Entry]) -> list[Pack]:
    packs: list[Pack] = []
    with_room: list[Pack] = []
    # The longest stories first, since only they have steps to spare.
    for entry in sorted(waiting, key=lambda it: -len(it.plan.story_alone.steps)):
        story, span = entry.plan.story_alone.steps, span_of(entry)
        if span is not None and (pack := next((it for it in with_room if it.has_room_for(entry, story, span)), None)):
            pack.add(entry)
        else:
            packs.append(Pack.around(entry))
            with_room += packs[-1:] if span is not None else []
    return packs


def apart(found: Iterable[Entry]) -> list[Pack]:
    return list(map(Pack.around, found))


def span_of(entry: Entry) -> list[str] | None:
    """The steps that its faults need for themselves, or None if they need a whole trial."""
    plan = entry.plan
    if entry.harsh or entry.may_stop or plan.restarts or plan.is_plain:
        return None
    names = [it.name for it in plan.story_alone.steps]
    spans = [it.span(names) for it in plan.faults if not it.uncovers]
    return None if None in spans else [step for span in spans for step in span or ()]


def _sort(entry: Entry) -> Hashable:
    return entry.fault.shares_steps or entry.likeness.attempt


def _must_end_there(entry: Entry, span: Sequence[str]) -> bool:
    return entry.ends or THE_END in span or entry.plan.steps != entry.plan.story_alone.steps


def _seen_by(own: tuple[Fault, ...], whole: Outcome) -> Iterator[Happening]:
    for it in whole.history:
        if not isinstance(it, Struck | Missed):
            yield it
        elif (fault := whole.plan.faults[it.index]) in own:
            yield replace(it, index=own.index(fault))
        elif isinstance(it, Struck):
            yield Told(it.text)
