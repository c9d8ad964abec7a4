"""The story in which a customer pays a checkout that a newer one may have replaced."""

import pytest

from faultlab.engine.outcome import STORY
from faultlab.engine.plan import Plan
from faultlab.stories import STORIES
from tests.support.running import built_witness


async def play(folder, quirk):
    async with built_witness(folder, ("[app]\n", "[app]\nsettle_seconds = 1\n"), QUIRK=quirk) as (pool, _):
        return await pool.run(Plan(STORIES["older_checkout"].steps), STORY)


@pytest.mark.parametrize(
    ("quirk", "applies"), [("", True), ("refunds-older", True), ("expires-older", False), ("insists-on-older", False)]
)
async def test_each_sound_way_to_treat_the_older_checkout_passes(tmp_path, quirk, applies):
    outcome = await play(tmp_path, quirk)
    assert (outcome.verdict.status, outcome.applies) == ("pass", applies), outcome.verdict


async def test_keeping_the_money_and_giving_nothing_fails(tmp_path):
    [breach] = (await play(tmp_path, "ignores-older")).verdict.breaches
    assert (breach.step, breach.fact, breach.expected, breach.actual) == ("pay#2", "grants", 2, 1)
