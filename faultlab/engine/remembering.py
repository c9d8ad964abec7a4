"""Carries what one run showed over to the next: what to try first, and with `--changed` what to try at all."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence, Set
from dataclasses import replace

from faultlab.app import AppError
from faultlab.engine.memory.changes import Changes
from faultlab.engine.memory.outline import Function, Outline, edits, outline_of
from faultlab.engine.memory.record import Mark, Record, mark_of, settings_of
from faultlab.engine.outcome import STORY, Outcome
from faultlab.engine.plan import Plan
from faultlab.engine.planning.ignored_events import pace_for
from faultlab.engine.session import Session
from faultlab.engine.tasks import all_of
from faultlab.engine.triage.diagnosis.sources import TOP_LEVEL, Sources

_MOST_NAMED = 5


class Memory:
    def __init__(self, session: Session) -> None:
        self._session, self._record = session, Record()
        self._outline: Outline | None = None
        self._traced: dict[Plan, Outcome] = {}
        self._is_slowed = False
        """Whether those ran with all code traced, and not only with the edits watched."""

    @property
    def troubles(self) -> Set[Mark]:
        return self._record.troubles

    async def recall(self) -> None:
        """Before the app starts, so that an edit during the run counts as made after it."""
        manifest, options = self._session.manifest, self._session.options
        if options.remembers:
            self._record = Record.of(manifest)
        if options.changed or (options.remembers and not options.only):
            self._outline = await asyncio.to_thread(outline_of, manifest.folder, self._record.outline)

    def watch_edits(self) -> None:
        """Before the app starts. Python's functions can be watched, which is far cheaper than tracing."""
        edited = self._edited if self._session.options.changed else set()
        if edited and all(file.endswith(".py") for file, _ in edited) and not self._why_all(edited):
            self._session.copy.app.marks.watched = edited

    @property
    def _edited(self) -> set[Function]:
        return edits(self._record.outline, self._outline or {})

    @property
    def _is_watching(self) -> bool:
        session = self._session
        missed = any("unwatched" in it.copy.app.shell.shims for it in session.pool.copies)
        return bool(session.copy.app.marks.watched) and not missed

    def keep(self) -> None:
        session = self._session
        options, summary = session.options, session.log.summary
        if not options.remembers:
            return
        tried = session.log.of("story", "sweep")
        troubles = {mark_of(it.plan) for it in tried if not it.passed}
        is_partial = options.only or summary.settings.changed is not None or summary.incidents
        if tried and summary.finished and not is_partial and self._outline is not None:
            record = Record(settings=settings_of(session.manifest), outline=self._outline, troubles=troubles)
        else:
            # One that was left out, since another had failed, has not passed. Only a whole run clears those.
            record = self._record.model_copy(update={"troubles": self._record.troubles | troubles})
        record.keep(session.manifest)

    async def changes(self, remark: Callable[[str], None], grow: Callable[[int], Awaitable[None]]) -> Changes | None:
        """None if everything must be tried. Either way it says what the run covers.

        `grow` adds the copies that so many stories call for.
        """
        session, edited = self._session, self._edited
        untraceable = "the app's code cannot be traced" if edited and not session.can_trace else ""
        if why := self._why_all(edited) or untraceable:
            remark(f"--changed tries everything, since {why}.")
            return None
        # A story that runs none of the edited functions runs the same code however often they are edited again.
        stories = (it for it in session.selection.stories if not edited <= self._record.not_run.get(it.name, set()))
        plans = [Plan(it.steps) for it in stories if session.pool.profile.suits(it)]
        try:
            await all_of([grow(len(plans)), self._trace(plans)])
        except AppError:
            remark("--changed tries everything, since the app did not start under tracing.")
            return None
        traced = list(self._traced.values())
        # One that went wrong has not shown all that it runs.
        troubles = {*self.troubles, *(mark_of(it.plan) for it in traced if not session.log[it.id].passed)}
        lags = session.abilities.lags or bool(pace_for(traced, session.pool.profile))
        changes = Changes.seen_in(traced, edited, Sources(session.manifest.folder), troubles, lags=lags)
        if unseen := edited - changes.reached:
            remark(f"--changed tries everything, since no story was seen to run {_named(unseen)}.")
            return None
        # A Python function's decorators are part of it, and an edit to those may bring it other events.
        if not any(file.endswith(".py") for file, _ in edited):
            self._record.not_run |= {it.plan.story.name: edited for it in traced if not changes.touch_story(it.plan)}
        session.log.summary.settings = replace(session.log.summary.settings, changed=tuple(sorted(map(_name, edited))))
        covered = [f"the points that run {_named(edited)}"] * bool(edited) + ["what had not passed"] * bool(troubles)
        unedited = "" if edited else " No function has changed since the last whole run."
        remark(f"This is a partial run, of only {' and '.join(covered) or 'the build'}.{unedited}")
        return changes

    async def _trace(self, plans: Sequence[Plan]) -> None:
        async def play(plan: Plan) -> None:
            self._traced[plan] = await self._session.pool.run(plan, replace(STORY, hasty=True, traces=self._is_slowed))

        if self._is_watching:
            await self._session.pool.each(plans, play)
        # Asked again, since a story may have been the first to run a script that cannot be watched.
        if not self._is_watching:
            self._is_slowed = True
            await self._session.pool.each(plans, play)

    def passed_under_tracing(self, plan: Plan) -> Outcome | None:
        """One that need not be played again. No failure is taken from a hasty trial, and no lag from a slowed one."""
        outcome, session = self._traced.get(plan), self._session
        if outcome is None or (self._is_slowed and (outcome.measured.lag or session.abilities.lags)):
            return None
        # The log has it as it was when its facts were last read.
        return replace(outcome, trace=()) if session.log[outcome.id].passed else None

    def _why_all(self, edited: Set[Function]) -> str:
        session = self._session
        if self._outline is None:
            return "the app's files are too many to compare, or cannot be read"
        if not self._record.settings:
            return "no whole run of this app is remembered"
        if self._record.settings != settings_of(session.manifest):
            return "the manifest, its variables or faultlab have changed"
        if outside := sorted(file for file, name in edited if name == TOP_LEVEL):
            return f"a change to {outside[0]} is not inside a Python or JavaScript function"
        return ""


def _name(function: Function) -> str:
    return f"{function[1]} in {function[0]}"


def _named(functions: Set[Function]) -> str:
    names = sorted(map(_name, functions))
    more = len(names) - _MOST_NAMED
    return ", ".join(names[:_MOST_NAMED]) + (f" and {more} more" if more > 0 else "")
