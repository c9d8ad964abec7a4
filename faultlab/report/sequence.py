"""Turns a history into the rows of a sequence diagram: customer, app and Stripe."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import Literal

from faultlab.engine.results import Finding
from faultlab.report import words
from graders.grading import grade
from graders.history import (
    RETURN_PAGE,
    Acted,
    Called,
    Delivered,
    Entry,
    Exited,
    Mailed,
    Observed,
    Reconciled,
    Requested,
    Shaken,
    Struck,
    Tallied,
    Told,
    Visited,
    Wrote,
    entries,
    has,
)
from graders.rules import facts
from graders.verdict import Breach

Lane = Literal["customer", "app", "Stripe"]

_SHORTEST_FOLD = 3
_LONGEST_OPEN_RUN = 8
_LONGEST_VALUE = 120
_NOUNS = {"customer": "request", "app": "call", "Stripe": "event"}


@dataclass(frozen=True)
class Row:
    kind: Literal["step", "fault", "message", "reply", "note", "check", "wrong"]
    text: str = ""
    source: Lane = "app"
    target: Lane = "app"
    answer: str = ""
    failed: bool = False
    aside: str = ""


@dataclass
class Block:
    """Rows that belong together, such as a request, the calls that it caused, and its reply."""

    rows: list[Row]
    routine: bool = False
    cause: str = ""
    """The request that the app was serving, until that request claims the block."""


@dataclass(frozen=True)
class Passage:
    """Rows to show, or to fold behind a summary."""

    rows: list[Row]
    summary: str = ""


@dataclass
class _Drawing:
    finding: Finding
    blocks: list[Block] = field(default_factory=list)
    beliefs: dict[tuple[str, str], object] = field(default_factory=dict)
    after_fault: bool = False

    def add(self, entry: Entry) -> None:
        match entry:
            case Acted():
                self.blocks.append(Block([Row("step", entry.text)]))
                self.after_fault = False
            case Struck():
                faults = self.finding.faults[entry.index : entry.index + 1]
                self.blocks.append(Block([Row("fault", entry.text)], cause=self._cause_at(faults)))
                self.after_fault = True
            case Requested():
                self._exchange("customer", entry.name, entry.name, entry.status, entry.detail)
            case Visited():
                self._exchange("customer", "return page", RETURN_PAGE, entry.status)
            case Delivered():
                aside = ": ".join(filter(None, [entry.note, entry.detail]))
                self._exchange("Stripe", entry.type, entry.type, entry.status, aside, self._is_told(entry))
            case Called():
                aside = "replayed by its idempotency key" if entry.replayed else ""
                row = Row("message", entry.route, "app", "Stripe", *_answer(entry.status), aside)
                routine = not row.failed and entry.route not in self._targets
                self.blocks.append(Block([row], routine, entry.cause))
            case Wrote(moment="write" | "committed"):
                text = f"writes {entry.table}" if entry.moment == "write" else "commits"
                self.blocks.append(Block([Row("note", text)], True, entry.cause))
            case Mailed():
                self.blocks.append(Block([Row("message", "mail", "app", "customer")]))
            case Observed():
                self.blocks += [Block([row]) for row in self._beliefs(entry)]
            case Tallied() if entry.actual != entry.clean:
                self.blocks.append(Block([Row("wrong", "Stripe is not left as one clean run leaves it")]))
            case Told():
                self.blocks.append(Block([Row("wrong" if entry.wrong else "note", entry.text)]))
            case Exited():
                self.blocks.append(Block([Row("note", f"The app is started again: its {entry.how}")]))
            case Reconciled() if entry.wrong_fact:
                self.blocks.append(Block([Row("note", "The reconcile job runs")]))
            case Shaken():
                self.blocks.append(Block([Row("note", "The next trial had a crash or a database fault")]))

    @property
    def _targets(self) -> list[object]:
        return [fault.get("on") for fault in self.finding.faults]

    def _cause_at(self, faults: Sequence[dict[str, object]]) -> str:
        """A fault at an API call strikes inside the request that made the call."""
        calls = entries(self.finding.history, Called)
        points = [(fault.get("step"), fault.get("on")) for fault in faults]
        return next((call.cause for call in calls if (call.step, call.route) in points), "")

    def _is_told(self, sent: Delivered) -> bool:
        """With no fault to point at, the last step's events are the story."""
        last = [step.get("name") for step in self.finding.steps[-1:]]
        return sent.type in self._targets if self.finding.faults else sent.step in last

    def _exchange(
        self, lane: Lane, text: str, cause: str, status: int | None, aside: str = "", told: bool = False
    ) -> None:
        """A request is recorded when it ends, so what the app did to serve it is already drawn."""
        answer, failed = _answer(status)
        inner = self._claim(cause)
        rows = [Row("message", text, lane, "app", answer, failed, aside)]
        if inner:
            reply = Row("reply", "", "app", lane, answer, failed, aside)
            rows = [Row("message", text, lane, "app"), *(row for it in inner for row in it.rows), reply]
        routine = not (told or failed or self.after_fault) and all(it.routine for it in inner)
        if not routine and len(inner) > _LONGEST_OPEN_RUN:
            # Kept apart, so that a long run of calls can fold inside the request.
            parts = (Block(it.rows, it.routine) for it in inner)
            self.blocks += [Block(rows[:1]), *parts, Block(rows[-1:])]
        else:
            self.blocks.append(Block(rows, routine))
        self.after_fault = False

    def _claim(self, cause: str) -> list[Block]:
        start = len(self.blocks)
        for place in reversed(range(start)):
            if self.blocks[place].rows[0].kind == "step":
                break
            if self.blocks[place].cause == cause:
                start = place
        claimed, self.blocks = self.blocks[start:], self.blocks[:start]
        return claimed

    def _beliefs(self, seen: Observed) -> Iterator[Row]:
        """The facts that are wrong, and those that have changed."""
        remarks = facts.grade([*entries(self.finding.history, Struck), seen])
        wrong = {remark.fact for remark in remarks if isinstance(remark, Breach)}
        for reading in seen.readings:
            before = self.beliefs.get((seen.who, reading.fact), reading.actual)
            self.beliefs[seen.who, reading.fact] = reading.actual
            text = f"{reading.fact} = {_shown(reading.actual)}"
            if reading.error:
                yield Row("note", f"{reading.fact} cannot be read: {reading.error}")
            elif reading.fact in wrong:
                yield Row("wrong", f"{text}, should be {_shown(reading.allowed[0])}")
            elif reading.actual != before:
                yield Row("check", text)


def draw(finding: Finding) -> list[Passage]:
    drawing = _Drawing(finding)
    for entry in finding.history:
        drawing.add(entry)
    if finding.rule == "progress" and not has(finding.history, Told):
        breaches = (it for it in grade(finding.history).breaches if it.rule == finding.rule)
        drawing.blocks += [Block([Row("wrong", breach.text)]) for breach in breaches]
    _mark_repeats(drawing.blocks)
    passages = []
    for routine, group in groupby(drawing.blocks, lambda block: block.routine):
        blocks = list(group)
        rows = [row for block in blocks for row in block.rows]
        passages.append(Passage(rows, _summary(blocks) if routine and len(blocks) >= _SHORTEST_FOLD else ""))
    return passages


def _mark_repeats(blocks: list[Block]) -> None:
    """Within a step, a failure that was shown twice is routine, and so is the rest of a long run."""
    shown: list[list[Row]] = []
    for block in blocks:
        kinds = {row.kind for row in block.rows}
        if "step" in kinds:
            shown = []
        elif not block.routine and "message" in kinds and "fault" not in kinds:
            again = shown.count(block.rows)
            fresh_failure = not again and any(row.failed for row in block.rows)
            block.routine = again >= 2 or (len(shown) >= _LONGEST_OPEN_RUN and not fresh_failure)
            shown.append(block.rows)


def _summary(blocks: list[Block]) -> str:
    firsts = (block.rows[0] for block in blocks)
    counts = Counter("database step" if row.kind == "note" else _NOUNS[row.source] for row in firsts)
    told = ", ".join(words.plural(count, noun) for noun, count in counts.items())
    answers = dict.fromkeys(block.rows[-1].answer for block in blocks if block.rows[-1].answer)
    return told + (f" → {', '.join(answers)}" if answers else "")


def _answer(status: int | None) -> tuple[str, bool]:
    return (str(status), status >= 400) if status else ("no answer", True)


def _shown(value: object) -> str:
    return words.clip(repr(value), _LONGEST_VALUE)
