"""Trials that share a warm app."""

import asyncio

from faultlab.app.services.mailbox import mailbox_of
from faultlab.engine.plan import Plan
from faultlab.faults.browser.no_return import NoReturn
from faultlab.faults.crashes.downtime import Downtime
from faultlab.faults.deliveries.lost_webhook import LostWebhook
from faultlab.faults.services.write_fails import WriteFails
from faultlab.stories import STORIES
from tests.support.running import built_witness

PAY = STORIES["pay"]
CLEAN = Plan(PAY.steps)
FIRST_WRITE_FAILS = CLEAN.having(WriteFails("pay", "grants", 1), NoReturn())
SHORT = ("[app]\n", "[app]\nsettle_seconds = 2\n")


async def in_order_of_ending(pool, *plans):
    ended, pool.canary = [], CLEAN

    async def run(plan):
        outcome = await pool.run(plan)
        ended.append((plans.index(plan), outcome.verdict.status))

    await pool.each(plans, run)
    return ended


async def test_a_mail_that_the_next_trials_database_fault_repeats_is_no_failure(tmp_path):
    receipts = '[facts.receipts]\nmail = "Receipt"\nexpect = "payments"\n[facts.grants]'
    async with built_witness(tmp_path, ("[facts.grants]", receipts), QUIRK="records-mail-late") as (pool, copy):
        earlier = await pool.run(CLEAN)
        assert (await pool.run(CLEAN.having(WriteFails("buy", "grants", 1)))).all_fired
        await pool.review()
        assert [len(subjects) for subjects in mailbox_of(copy.app.sandbox)._subjects.values()] == [1, 2, 1]
    assert pool.log[earlier.id].passed, pool.log[earlier.id].verdict


async def test_only_after_one_whole_deadline_do_failing_trials_make_way_for_others(tmp_path):
    async with built_witness(tmp_path, SHORT, QUIRK="slow-retry", RETRY_SECONDS="600000") as (pool, _):
        assert await in_order_of_ending(pool, FIRST_WRITE_FAILS, CLEAN) == [(0, "fail"), (1, "pass")]
        assert await in_order_of_ending(pool, FIRST_WRITE_FAILS, CLEAN) == [(1, "pass"), (0, "fail")]


async def test_a_trial_that_made_way_and_then_comes_right_passes_even_if_a_crash_is_next(tmp_path):
    async with built_witness(tmp_path, SHORT, QUIRK="slow-retry", RETRY_SECONDS="0.7") as (pool, _):
        assert (await pool.run(CLEAN.having(LostWebhook("pay"), NoReturn()))).failed
        assert pool.shortcuts.stays_wrong
        ended = await in_order_of_ending(pool, FIRST_WRITE_FAILS, CLEAN.having(Downtime("pay")))
        assert ended == [(1, "pass"), (0, "pass")]
        assert pool.shortcuts.stays_wrong is False


async def test_a_crash_goes_to_a_copy_on_which_no_trial_awaits_its_deadline(tmp_path):
    async with built_witness(tmp_path, SHORT, QUIRK="slow-retry", RETRY_SECONDS="600000") as (pool, _):
        pool.canary, pool.shortcuts.stays_wrong, suspected = CLEAN, True, asyncio.Event()
        pool.on_suspicion = lambda *_: suspected.set()
        await pool.grow(2)
        failing = asyncio.create_task(pool.run(FIRST_WRITE_FAILS))
        await suspected.wait()
        assert (await pool.run(crash := CLEAN.having(Downtime("pay")))).passed and (await failing).failed
        assert {it.last_plan for it in pool.copies} == {FIRST_WRITE_FAILS, crash}
