"""Runs a few of the sweep's trials while the other copies start, to show a likely finding at once."""

from collections import defaultdict
from collections.abc import Iterable

from faultlab import waits
from faultlab.engine.event_probes import EventProbes
from faultlab.engine.memory.changes import Changes
from faultlab.engine.memory.record import mark_of
from faultlab.engine.outcome import QUICK, Care
from faultlab.engine.plan import Plan
from faultlab.engine.planning import ignored_events
from faultlab.engine.planning.entry import Entry
from faultlab.engine.planning.pruning import Pruning
from faultlab.engine.planning.sweep import Sweep
from faultlab.engine.trial_runner import TrialRunner
from faultlab.faults import LIKELIEST
from faultlab.faults.crashes.crash_after_reply import CrashAfterReply

_MOST_TRIED_AGAIN = 3


class EarlyRunner(TrialRunner):
    _changes: Changes | None = None

    async def _try_likeliest(self) -> None:
        if self.options.until_first or self.log.summary.settings.scope.facts_without_expect:
            return
        troubles = self._memory.troubles
        kinds = [it for it in self.selection.faults if it in LIKELIEST or it.kind in {kind for kind, _, _ in troubles}]
        plain = [it for it in self.log.of("build") if it.plan.story in self.selection.stories]
        sweep = Sweep(self.abilities, harsh=False)
        # First, since a prompt return page hides both what the webhook gets wrong and how long it takes.
        uncovering = [it for it in self.selection.uncovering if it in kinds]
        if not await self._pass([it for it in sweep.entries(uncovering, plain) if self._is_wanted(it)]):
            return
        uncovered = [it for it in self.log.of("sweep") if it.plan.is_plain]
        self.learn(uncovered, QUICK)
        sweep.note_uncovering(uncovered)
        pace = ignored_events.pace_for([*plain, *uncovered], self.pool.profile)
        ignored = await EventProbes(self.pool, sweep, pace).seemingly_ignored(plain if kinds else [])
        sweep.pruning = Pruning(ignored)
        found = list(filter(self._is_wanted, sweep.entries([it for it in kinds if not it.uncovers], plain)))
        again = [it for it in found if mark_of(it.plan) in troubles and not it.plan.restarts][:_MOST_TRIED_AGAIN]
        likeliest = _best_of_each(it for it in found if type(it.fault) in LIKELIEST)
        if pace and ignored and CrashAfterReply in self.selection.faults and not self.manifest.app.worker:
            # The likeliest bug of an app that works after it has answered.
            likeliest[:0] = _best_of_each(filter(self._is_wanted, sweep.entries([CrashAfterReply], plain)))
        await self._pass(dict.fromkeys([*again, *likeliest]))

    async def _pass(self, entries: Iterable[Entry]) -> bool:
        """Stops at the first that fails."""
        for entry in entries:
            if (await self._run(entry.plan, "sweep", care_for(entry.plan))).failed:
                return False
        return True

    def _is_wanted(self, entry: Entry) -> bool:
        return self._changes is None or self._changes.touch(entry)


def _best_of_each(entries: Iterable[Entry]) -> list[Entry]:
    """An error is likeliest to lose work in the webhook, with no return page to make up for it."""
    by_kind: dict[str, list[Entry]] = defaultdict(list)
    for entry in entries:
        by_kind[entry.fault.kind].append(entry)
    return [min(its, key=lambda it: it.fault.disrupts and it.return_page is not False) for its in by_kind.values()]


def care_for(plan: Plan) -> Care:
    """A prompt return page hides how long the webhook takes, so the lag is still to be learned without it."""
    return Care(patience=waits.STORY_PATIENCE) if plan.is_plain else QUICK
