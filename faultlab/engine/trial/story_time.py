"""Moves the twin's clock and the app's together."""

from collections.abc import Iterator

from faultlab import waits
from faultlab.engine.outcome import Care
from faultlab.engine.plan import Plan
from faultlab.engine.profile import AppProfile
from faultlab.engine.trial import cron
from faultlab.engine.trial.state import TrialState
from faultlab.twin.payable import is_open
from faultlab.twin.truth import LIVE, period_end
from graders.history import Waited

_CRON_RUNS_ON_THE_WAY = 2


def follows_story(plan: Plan, profile: AppProfile, care: Care) -> bool:
    """Whether the app's clock goes with the plan's jumps. Faults are tried without that where it changes nothing."""
    wanted = plan.jumps and (profile.goes_by_date or not plan.faults)
    return wanted and profile.moves_clock and not (care.backdate or care.fixes_clock)


async def jump(state: TrialState, moment: int) -> None:
    """Let story time pass. Scheduled jobs run on the way, as long as no event is waiting to be sent."""
    twin, began = state.twin, state.twin.now
    runs = dict.fromkeys(state.manifest.cron if not state.care.backdate else (), 0)
    while names := [name for name, count in runs.items() if count < _CRON_RUNS_ON_THE_WAY]:
        name = min(names, key=lambda it: cron.next_time(state, it))
        state.copy.sync()
        if (at := cron.next_time(state, name)) >= min(moment, twin.next_due or moment) or state.inbox:
            break
        await _go_to(state, at)
        await cron.run(state, name)
        runs[name] += 1
    await _go_to(state, moment)
    if state.follows_story:
        state.record(Waited(state.step, moment - began, in_story=True))


async def _go_to(state: TrialState, moment: int) -> None:
    if state.follows_story:
        await move_app(state, moment, timers=False)
    state.twin.advance_to(moment)


async def move_app(state: TrialState, moment: float, *, timers: bool) -> None:
    await state.before_clock_moves()
    state.skipped += max(0, round(moment - state.copy.now))
    await state.copy.app.move_clock(moment, timers=timers)


async def wait_out(state: TrialState, seconds: int) -> None:
    """Let this long pass at once, for the app's timers too."""
    # Where the story has run ahead of the app's clock, the twin keeps its lead.
    await move_app(state, state.copy.now + seconds, timers=True)
    state.twin.advance_to(state.twin.now + seconds)


def steps_to_wait(state: TrialState) -> Iterator[int]:
    """As long as an app may put work off, but not so long that the story would take another turn."""
    app = state.manifest.app
    has_queue = app.worker or state.profile.lag or "redis" in app.servers
    yield from waits.SHORT_WAIT if has_queue else waits.SHORT_WAIT_WITH_NO_QUEUE
    twin, customers = state.twin, state.customers.values()
    subscriptions = [it for customer in customers for it in customer.owned(twin, "subscription")]
    ends = [period_end(it) - waits.BEFORE_PERIOD_END for it in subscriptions if it["status"] in LIVE]
    unpaid = [state.began + waits.OPEN_CHECKOUT for it in customers if is_open(twin, it.unpaid)]
    steps = [*waits.LONG_WAIT] if has_queue else [sum(waits.LONG_WAIT)]
    if subscriptions and not ends and state.done and state.done[-1].kind.jumps:
        # Access may end by date, some days after the period has.
        steps.append(waits.GRACE_PERIOD)
    for seconds in steps:
        if (seconds := min([seconds, *(limit - twin.now for limit in (*ends, *unpaid))])) > 0:
            yield seconds
