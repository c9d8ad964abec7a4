"""A job's worker fails after its last call to Stripe, and tries again only when its lease has ended."""

from contextlib import AsyncExitStack

import pytest

from faultlab import manifest
from faultlab.engine import Session
from faultlab.engine.plan import Plan, load_fault
from faultlab.stories import STORIES
from graders.history import Tallied, entries
from tests.support.apps import prepare_app

FEE = {"step": "job", "on": "POST /v1/invoiceitems", "nth": 2}


@pytest.mark.long
@pytest.mark.parametrize(
    ("variables", "kinds", "wrong"),
    [
        ({}, ["crash_after_call"], []),
        ({"KEYLESS": "1"}, ["crash_after_call", "error_after"], [("invoiceitem for 50 usd", 1, 2)]),
    ],
)
async def test_a_second_try_is_counted_and_other_late_work_is_no_repeat(tmp_path, variables, kinds, wrong):
    folder, env = prepare_app("apps/leased_job", tmp_path)
    async with AsyncExitStack() as cleanup:
        session = await Session(manifest.load(folder, {"PATH": env["PATH"], **variables})).open(cleanup)
        assert await session.build()
        for kind in kinds:
            outcome = await session.pool.run(Plan(STORIES["job"].steps, (load_fault({"kind": kind, **FEE}),)))
            assert outcome.all_hit and not outcome.verdict.unknown
            assert [(it.fact, it.expected, it.actual) for it in outcome.verdict.breaches] == wrong
            assert list(entries(outcome.history, Tallied))[-1].actual["invoiceitem for 70 usd"] == 1
