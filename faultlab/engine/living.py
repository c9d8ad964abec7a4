"""Plays drawn lives with no fault, and hands triage the shortest life for each new way of going wrong."""

from collections.abc import Awaitable, Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import zip_longest

from faultlab.engine.outcome import Outcome
from faultlab.engine.plan import Plan
from faultlab.engine.planning.lives.drawing import Drawer
from faultlab.engine.planning.lives.model import Life, Model, plan_of, until
from faultlab.engine.planning.lives.moves import MOVES
from faultlab.engine.planning.lives.reach import Reach
from faultlab.engine.planning.lives.shortening import shorten
from faultlab.engine.planning.selection import Selection
from faultlab.engine.run_log import RunLog
from faultlab.engine.triage.ids import failing_action
from faultlab.manifest import Manifest
from faultlab.stories import STORIES, Step
from faultlab.stories.naming import PAID, facts_naming
from graders.history import Delivered, Stopped, entries

_MOST_KEPT = 40


@dataclass
class Lives:
    log: RunLog
    play: Callable[[Plan], Awaitable[Outcome]]
    """As an aside. A life counts only if it goes through, or once it is as short as it can be."""
    reach: Reach
    drawers: list[Drawer]
    known: list[Outcome]
    """Failures that are reported already."""
    passed: list[Outcome] = field(default_factory=list)
    """The first lives that went through. Faults can be tried on them."""
    _doubted: list[Outcome] = field(default_factory=list)
    _reported: set[Plan] = field(default_factory=set)

    @classmethod
    def after_stories(
        cls,
        manifest: Manifest,
        selection: Selection,
        log: RunLog,
        play: Callable[[Plan], Awaitable[Outcome]],
        *,
        waits: bool,
    ) -> "Lives":
        """`waits` says whether mere time matters to the app."""
        played = [it for story in selection.stories if (it := log.outcome_of(Plan(story.steps)))]
        passed = [it for it in played if it.passed and it.applies]
        failed = [it for it in played if it.failed]
        flows = [it for it in selection.flows if it.name in MOVES]
        models = [Model(it, passed, waits=waits, again=selection.may_buy_again or not manifest.steps) for it in flows]
        for model in models:
            for story in failed:
                model.avoid(story.plan.until(story.verdict.breaches[0].step).steps)
            for name in sorted(STORIES.keys() & set(selection.skipped)):
                model.avoid(_telling(STORIES[name].steps))
        counts = any(manifest.facts[it].expect not in PAID for it in facts_naming(manifest, *PAID))
        drawers = [Drawer(it, log.summary.settings.seed, counts_periods=counts) for it in models]
        return cls(log, play, Reach(manifest.facts, passed), drawers, failed)

    def drawn(self) -> Iterator[tuple[Drawer, Life]]:
        """From each flow in turn, until none has anything new."""
        for lives in zip_longest(*(it.lives() for it in self.drawers)):
            yield from ((drawer, life) for drawer, life in zip(self.drawers, lives, strict=True) if life)

    async def live(self, drawer: Drawer, life: Life) -> Outcome | None:
        """Gives the finding, if there is a new one."""
        outcome = await self.play(plan_of(life))
        if outcome.failed:
            lived = until(life, outcome.verdict.breaches[0].step)
            drawer.forget(life, len(lived))
            return await self._examine(drawer.model, lived, outcome)
        if stop := next(entries(outcome.history, Stopped), None):
            lived = until(life, stop.step)
            drawer.forget(life, len(lived))
            drawer.model.note_refusal(lived)
        elif outcome.passed and len(self.passed) < _MOST_KEPT:
            self.passed.append(outcome)
        return None

    async def _examine(self, model: Model, life: Life, failure: Outcome) -> Outcome | None:
        alike = self._doubted if self.reach.doubt(failure) else self.known
        if _is_among(failure, alike):
            return None
        alike.append(first := failure)

        async def attempt(other: Life) -> Life | None:
            nonlocal failure
            outcome = await self.play(plan_of(other))
            if not (outcome.failed and _subjects(outcome) & _subjects(first)):
                return None
            if self.reach.doubt(outcome) and not self.reach.doubt(failure):
                return None
            failure = outcome
            return until(other, outcome.verdict.breaches[0].step)

        await shorten(life, model, attempt)
        plan = failure.plan.until(failure.verdict.breaches[0].step)
        model.avoid(plan.steps)
        if why := self.reach.doubt(failure):
            self._doubted.append(failure)
            self.log.summary.notes.append(_note(plan, failure, why))
            return None
        if plan in self._reported:
            return None
        self._reported.add(plan)
        self.known.append(failure)
        self.log.add(failure, "search")
        return failure


def _telling(story: tuple[Step, ...]) -> tuple[Step, ...]:
    """Without its closing wait, unless that is all that sets it apart from another story."""
    rest = story[:-1]
    begins_another = any(it.steps[: len(rest)] == rest for it in STORIES.values() if it.steps != story)
    return rest if story[-1].kind.only_waits and not begins_another else story


def _subjects(failure: Outcome) -> set[tuple[str, str | None]]:
    return {(it.rule, it.fact) for it in failure.verdict.breaches}


def _is_among(failure: Outcome, others: Sequence[Outcome]) -> bool:
    """Whether the same went wrong in one of them, at the same step or on the same events."""
    events = _events(failure)
    return any(
        failure.verdict.harms <= it.verdict.harms
        and (failing_action(failure) == failing_action(it) or events & _events(it))
        for it in others
    )


def _events(failure: Outcome) -> set[str]:
    step = failure.verdict.breaches[0].step
    return {it.type for it in entries(failure.history, Delivered) if it.step == step}


def _note(plan: Plan, failure: Outcome, why: str) -> str:
    told = ", ".join(it.action for it in plan.steps)
    return (
        f"Search did not judge this life: {told}. There {failure.verdict.breaches[0].text}, but {why}. "
        "If the expect is right, add the life to the manifest as a story."
    )
