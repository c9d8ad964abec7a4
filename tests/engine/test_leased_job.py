"""A job's worker fails after its last call to Stripe, and tries again only when its lease has ended."""

from contextlib import AsyncExitStack

import pytest

from faultlab import manifest
from faultlab.engine import Session
from faultlab.engine.plan import Plan, load_fault
from faultlab.engine.trial.steps.later_work import without_later_work
from faultlab.stories import STORIES
from graders.history import Called, entries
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
            assert [it.route for it in entries(outcome.history, Called)].count("POST /v1/invoices/{id}/finalize")


@pytest.mark.parametrize(("drafts", "open_ones", "left"), [(2, 0, 1), (0, 3, 1), (0, 0, 0), (1, 3, 4)])
def test_only_as_much_later_work_as_a_clean_run_does_is_excused(drafts, open_ones, left):
    soon, later = {"draft invoice for 5 usd": 1, "customer": 1}, {"open invoice for 5 usd": 3, "customer": 1}
    actual = {"draft invoice for 5 usd": drafts, "open invoice for 5 usd": open_ones, "customer": 2}
    tally = dict(without_later_work(actual, soon, later))
    assert (tally.pop("customer"), sum(tally.values())) == (2, left)
