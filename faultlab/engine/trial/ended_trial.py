"""A trial whose story is over. Its facts can still be read again, which may change its outcome."""

import asyncio
import time
from dataclasses import replace

from faultlab.engine.outcome import Outcome
from faultlab.engine.trial.settling import Settler
from graders.evidence import relies_on_reconcile
from graders.history import Entry, Reread, Shaken
from graders.rules.deadline import is_right


class EndedTrial:
    """One that stood aside has a `deadline`, and its outcome counts only if it then `stands`."""

    def __init__(self, outcome: Outcome, settler: Settler) -> None:
        self.outcome, self.ended = outcome, time.monotonic()
        self._settler, self._state, self._stands = settler, settler.state, True

    async def still_fails(self) -> bool:
        await self.read_again()
        return self.outcome.failed

    @property
    def spoils(self) -> bool:
        """Whether the story leaves something that the next trial must not meet."""
        return self._state.spoils

    @property
    def deadline(self) -> float | None:
        return self._settler.stood_aside[0] if self._settler.stood_aside else None

    async def stands(self) -> bool:
        """Wait out the deadline, and say whether all is still as it was when the trial stood aside."""
        if self._settler.stood_aside:
            (deadline, seen), self._settler.stood_aside = self._settler.stood_aside, None
            await asyncio.sleep(deadline - time.monotonic())
            self._stands = await self._settler.observe() == seen and not self._state.inbox
            if not self._stands:
                self._settler.shortcuts.stays_wrong = False
        return self._stands

    @property
    def watch_until(self) -> float:
        """What a repeat set off may land at any time up to the deadline. So may what a repair left to a worker."""
        state = self._state
        repaired = bool(state.profile.lag) and relies_on_reconcile(state.history)
        repeats = any(it.repeats for it in self.outcome.plan.faults)
        is_due = (repaired or repeats) and state.care.is_quick and not state.skipped
        return self.ended + (state.profile.settle if is_due and self.outcome.passed else 0)

    @property
    def waits_only_on_timers(self) -> bool:
        """Whether putting the clock forward would bring on whatever the app still has to do."""
        return self._state.timers_move and not (self._state.profile.lag or self._state.manifest.app.worker)

    def shake(self) -> None:
        self._append(Shaken())

    async def has_gone_wrong(self) -> bool:
        """Right must stay right: a queued duplicate lands late."""
        state = self._state
        return self.outcome.passed and (bool(state.inbox) or not is_right(state.history, await self._settler.observe()))

    async def settle_again(self) -> None:
        await self._settler.settle()
        self.outcome = replace(self.outcome, history=tuple(self._state.history), late=True)

    async def read_again(self) -> None:
        """Wrong facts may come right after the deadline."""
        if self.outcome.failed and all(it.rule in ("facts", "once") for it in self.outcome.verdict.breaches):
            seen = await self._settler.observe()
            if is_right(self._state.history, seen):
                self._append(Reread(tuple(seen)))

    def _append(self, entry: Entry) -> None:
        self._state.record(entry)
        self.outcome = replace(self.outcome, history=tuple(self._state.history))
