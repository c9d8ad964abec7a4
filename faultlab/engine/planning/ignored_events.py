"""Which event types the app does nothing about. No fault at one of those can matter."""

from collections.abc import Iterator, Sequence

from faultlab import waits
from faultlab.engine.outcome import Outcome
from faultlab.engine.plan import Plan
from faultlab.engine.planning.sweep import Sweep
from faultlab.engine.profile import AppProfile
from faultlab.faults.deliveries.late import Late
from faultlab.faults.deliveries.reverse import Reverse
from faultlab.faults.fault import Fault
from faultlab.faults.work import Deed
from graders.history import Called, Delivered, entries


def pace_for(played: Sequence[Outcome], profile: AppProfile) -> float:
    """How long to pause after each answer so that all work has a cause. Zero for an app that works in the request."""
    in_background = profile.lag or not all(it.cause for outcome in played for it in _deeds(outcome))
    return max(waits.PACE[0], profile.quiet) if in_background else 0.0


def without_work(played: Sequence[Outcome]) -> frozenset[str]:
    """None where any of the app's work cannot be put down to one event."""
    deeds = [it for outcome in played for it in _deeds(outcome)]
    if not all(it.cause for it in deeds):
        return frozenset()
    sent = [it for outcome in played for it in entries(outcome.history, Delivered) if it.genuine]
    # One that is refused may hold up the rest.
    return frozenset(
        {it.type for it in sent} - {it.cause for it in deeds} - {it.type for it in sent if not it.accepted}
    )


def still_without_work(tried: Sequence[Outcome], ignored: frozenset[str]) -> frozenset[str]:
    """None where a trial did not pass, or any of the app's work cannot be put down to one event."""
    causes = {it.cause for outcome in tried for it in _deeds(outcome)}
    sent = {it.type for outcome in tried for it in entries(outcome.history, Delivered)}
    return (ignored & sent) - causes if "" not in causes and all(it.passed for it in tried) else frozenset()


def on_time(stories: Sequence[Outcome], sweep: Sweep) -> Iterator[Plan]:
    return (_uncovered(story, sweep) for story in stories)


def reversed_in_each_step(stories: Sequence[Outcome], sweep: Sweep) -> Iterator[Plan]:
    """An event may have work to do only when it overtakes a sibling."""
    for story in stories:
        if faults := [Reverse(step) for step, burst in sweep.points(story).bursts.items() if len(burst) > 1]:
            yield _uncovered(story, sweep, *faults)


def late(stories: Sequence[Outcome], ignored: frozenset[str], sweep: Sweep) -> Iterator[Plan]:
    """Each story with all such events late, where they meet the state that the story ends in."""
    for story in stories:
        sent = (it for burst in sweep.points(story).bursts.values() for it in burst if it.type in ignored)
        if faults := [Late(it.step, it.type, it.nth) for it in sent]:
            yield _uncovered(story, sweep, *faults)


def after(tried: Sequence[Outcome], ignored: frozenset[str]) -> frozenset[str]:
    """Work that begins just after an answer is put down to the next event, so any work clears none of a trial's."""
    stirred = (it for it in tried if not it.passed or any(deed.cause in {"", *ignored} for deed in _deeds(it)))
    return ignored - {fault.on for outcome in stirred for fault in outcome.plan.faults}


def _uncovered(story: Outcome, sweep: Sweep, *faults: Fault) -> Plan:
    """The return page might do an event's work first."""
    return story.plan.having(*faults, *filter(None, [sweep.uncovering.get(story.plan.steps)]))


def _deeds(outcome: Outcome) -> Iterator[Deed]:
    return (it for it in outcome.history if isinstance(it, Deed) and not (isinstance(it, Called) and it.for_fact))
