"""Settling, with a clock that moves only when the settler sleeps."""

from types import SimpleNamespace

import pytest

from faultlab.app import Output
from faultlab.engine.outcome import BUILD, CONFIRM, QUICK, STORY
from faultlab.engine.profile import AppProfile
from faultlab.engine.trial import settling
from faultlab.engine.trial.settling import Settler, Shortcuts
from faultlab.engine.trial.state import TrialState
from graders.grading import grade
from graders.history import Observed, Reading

DEADLINE = 3


class SlowApp:
    """Its credits are a function of time, and should be 1. It is also its own copy, with no event to deliver."""

    twin, running, exited, calls = SimpleNamespace(now=0), True, None, 0
    deferred, waiting, is_done = (), False, True
    is_whole, worker_started = True, 0
    shell = SimpleNamespace(shims=set())

    def __init__(self, credits, reconcile=None):
        self.now, self.credits, self.app, self.reconciling = 0.0, credits, self, settling.asyncio.Lock()
        self.processes = self
        self.manifest = SimpleNamespace(app=SimpleNamespace(worker=None, reconcile=reconcile), cron={}, facts={})

    async def sleep(self, seconds):
        self.now += seconds

    async def observe(self):
        return [Observed("pay", "a", (Reading("credits", self.credits(self.now), (1,)),))]

    async def run(self, command, timeout):
        self.credits = lambda now: 1
        return Output(0, "", "")

    async def pump(self, **_):
        pass

    retry = pump

    def take_gaps(self):
        return []


@pytest.fixture
def settle(monkeypatch):
    async def settle(app, care=QUICK, quiet=0, lag=0, is_plain=True, **settings):
        monkeypatch.setattr(settling, "time", SimpleNamespace(monotonic=lambda: app.now))
        monkeypatch.setattr(settling, "asyncio", SimpleNamespace(sleep=app.sleep, Lock=settling.asyncio.Lock))
        app.state = TrialState(app, AppProfile(DEADLINE, lag=lag), care)
        app.settler = Settler(
            app.state, app, app.observe, app.pump, settings.pop("shortcuts", Shortcuts()), is_plain, **settings
        )
        await app.settler.settle(quiet=quiet)
        return grade(app.state.history)

    return settle


async def test_right_facts_cost_no_wait(settle):
    assert (await settle(app := SlowApp(lambda now: 1))).status == "pass" and app.now == 0


async def test_wrong_facts_fail_only_at_the_deadline(settle):
    assert (await settle(app := SlowApp(lambda now: 0))).status == "fail"
    assert app.now == pytest.approx(DEADLINE, abs=0.11)


async def test_late_facts_pass_and_show_the_lag(settle):
    assert (await settle(app := SlowApp(lambda now: int(now > 2)))).status == "pass"
    assert app.state.lag == pytest.approx(2, abs=0.11)


async def test_the_build_waits_longer_and_a_known_lag_moves_the_deadline(settle):
    def batch():
        return SlowApp(lambda now: int(now > 5))

    statuses = [await settle(batch()), await settle(batch(), BUILD), await settle(batch(), lag=4)]
    assert [it.status for it in statuses] == ["fail", "pass", "pass"]


async def test_right_must_stay_right_for_the_quiet_period(settle):
    assert (await settle(SlowApp(lambda now: 1 + (now > 1)), quiet=2)).breaches[0].actual == 2


async def test_facts_that_keep_flipping_come_to_an_end(settle):
    await settle(app := SlowApp(lambda now: int(now * 2) % 2), quiet=2)
    assert app.now < 4 * DEADLINE


async def test_reconcile_runs_only_at_the_deadline_and_what_it_alone_repairs_is_a_warning(settle):
    verdict = await settle(app := SlowApp(lambda now: 0, "repair"))
    assert verdict.status == "pass" and verdict.warnings[0].startswith("Only the reconcile job") and app.now >= DEADLINE
    assert (await settle(SlowApp(lambda now: int(now > 2), "repair"))).warnings == ()


async def test_a_failure_stands_aside_only_once_another_has_stayed_wrong_for_a_whole_deadline(settle):
    shortcuts, first, second = Shortcuts(), SlowApp(lambda now: 0), SlowApp(lambda now: 0)
    for app in (first, second):
        await settle(app, shortcuts=shortcuts, may_stand_aside=True, may_wait=True)
    assert first.settler.stood_aside is None and first.now >= DEADLINE
    assert second.settler.stood_aside[0] == DEADLINE and second.now < 0.2


@pytest.fixture
def jumps(monkeypatch):
    """When the clock of an app with timers was moved. That brings on all that it would do within a minute."""
    moments = []

    async def wait_until_right(state, look, reconcile):
        app, credits = state.copy, state.copy.credits
        moments.append(app.now)
        app.credits = lambda now: credits(now + 60)
        seen, right = await look()
        return seen, "right" if right else "wrong"

    monkeypatch.setattr(settling, "wait_until_right", wait_until_right)
    monkeypatch.setattr(SlowApp, "shell", SimpleNamespace(shims={"python-sdk"}))
    return moments


async def test_each_story_with_wrong_facts_moves_the_clock_at_once_and_keeps_its_longer_deadline(settle, jumps):
    shortcuts = Shortcuts()
    for app in (SlowApp(lambda now: 0), SlowApp(lambda now: 0)):
        await settle(app, STORY, shortcuts=shortcuts, may_stand_aside=True, needs_own_wait=True, may_wait=True)
        assert app.settler.stood_aside[0] == 3 * DEADLINE and app.now < 1
    assert len(jumps) == 2


async def test_a_story_that_the_clock_puts_right_is_played_again_to_measure_its_lag(settle, jumps):
    first, second = (SlowApp(lambda now: int(now > 5)) for _ in range(2))
    shortcuts = Shortcuts()
    for app in (first, second):
        assert (await settle(app, STORY, shortcuts=shortcuts, may_stand_aside=True, may_wait=True)).status == "pass"
    assert first.settler.stood_aside[1] != await first.observe() and second.settler.stood_aside is None
    assert len(jumps) == 1 and second.state.lag == pytest.approx(5, abs=0.11) and not shortcuts.needs_time


@pytest.mark.parametrize(("care", "is_early"), [(QUICK, True), (CONFIRM, False)])
async def test_with_a_lag_only_a_confirmation_waits_for_its_deadline_to_move_the_clock(settle, jumps, care, is_early):
    verdict = await settle(app := SlowApp(lambda now: 0), care, lag=0.1, is_plain=False, may_wait=True)
    assert verdict.status == "fail" and app.now >= DEADLINE and [it < 1 for it in jumps] == [is_early]
