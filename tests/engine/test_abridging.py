"""Abridged trials send fewer events, and change no verdict."""

import pytest

from faultlab import manifest
from faultlab.engine import Run
from faultlab.engine.options import Options
from graders.history import Delivered, entries
from tests.support.apps import prepare_app

ONLY = ("full_refund", "reverse", "duplicate", "write_fails")


@pytest.fixture
def swept(tmp_path):
    async def sweep(*only, exhaustive=False, **variables):
        folder, env = prepare_app("apps/pack_shop", tmp_path)
        app = manifest.load(folder, {"PATH": env["PATH"], **variables})
        run = Run(app, Options(only=only, jobs=1, exhaustive=exhaustive))
        await run.execute()
        assert run.report().verdict == "pass", run.report().unknown
        return run

    return sweep


def sent_with(run, kind, step):
    trials = (it for it in run.log.of("sweep") if (it.plan.faults[0].kind, it.plan.faults[0].step) == (kind, step))
    return {sent.type for it in trials for sent in entries(it.history, Delivered)}


async def test_ignored_events_are_sent_only_from_an_error_or_a_race_on(swept):
    run = await swept(*ONLY, "tie", "held_write")
    assert sent_with(run, "tie", "refund") == {"payment_intent.succeeded", "charge.refunded"}
    assert "refund.created" in sent_with(run, "write_fails", "refund") & sent_with(run, "held_write", "pay")


async def test_an_event_that_has_work_when_it_comes_early_is_always_sent(swept):
    run = await swept(*ONLY, "tie", BUG="early_update")
    assert "charge.updated" in run.pool.profile.ignored & sent_with(run, "tie", "refund")
    assert "charge.succeeded" not in sent_with(run, "tie", "refund")


async def test_an_app_that_needs_an_event_with_no_visible_work_passes(swept):
    run = await swept(*ONLY, "tie", WAITS_FOR_NEWS="1")
    assert "payment_intent.created" in run.pool.profile.needless and not run.pool.profile.abridges


@pytest.mark.parametrize("options", [{"exhaustive": True}, {"DELAY": "0.02"}])
async def test_nothing_is_left_out_when_exhaustive_or_for_work_in_the_background(swept, options):
    run = await swept("full_refund", "tie", **options)
    assert "charge.succeeded" in sent_with(run, "tie", "refund") and not run.pool.profile.abridges
