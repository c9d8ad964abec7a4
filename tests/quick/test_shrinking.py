from dataclasses import replace

import pytest

from faultlab.engine.plan import Plan
from faultlab.engine.triage.shrink import shrink
from faultlab.stories import STORIES, steps
from graders.history import Called, Wrote
from tests.quick.fake_app import CAN, CREATE, IGNORED, PAID, FakeApp, counts_repeats, fault, has, plan


async def shrunk(bug, failing):
    app = FakeApp(bug)
    return (await shrink(app.play(failing), CAN, app.run)).plan


async def test_a_fault_shrinks_to_the_plainest_that_it_includes_and_the_story_to_its_failing_step():
    failing = plan("full_refund", fault("duplicate_after_restart", "pay", PAID), fault("no_return"))
    assert await shrunk(counts_repeats, failing) == plan("pay", fault("duplicate", "pay", PAID))


async def test_faults_that_are_needed_together_both_stay_and_the_rest_go():
    needed = fault("duplicate", "pay", PAID), fault("write_fails", "pay", "credits")

    def bug(plan, step):
        return step.do == "pay" and set(needed) <= set(plan.faults)

    assert await shrunk(bug, plan("pay", needed[0], fault("rate_limit", "buy", CREATE), needed[1])) == plan(
        "pay", *needed
    )


@pytest.mark.parametrize("crash", ["crash_at_call", "crash_after_call"])
@pytest.mark.parametrize(("harmful", "is_the_cause"), [(PAID, True), (IGNORED, False)])
async def test_a_crash_shrinks_to_the_late_event_that_it_cut_short_and_to_no_other(crash, harmful, is_the_cause):
    route = "POST /v1/customers/{id}"
    app = FakeApp(lambda plan, step: has(plan, crash, step.name) or has(plan, "late", step.name, harmful))
    played = app.play(failing := plan("pay", fault(crash, "pay", route)))
    history = (Called("pay", route, 1, None, PAID) if isinstance(it, Wrote) else it for it in played.history)
    smallest = await shrink(replace(played, history=tuple(history)), CAN, app.run)
    assert smallest.plan == (plan("pay", fault("late", "pay", PAID)) if is_the_cause else failing)


async def test_a_second_customer_who_takes_no_part_is_cut():
    assert (await shrunk(counts_repeats, plan("two_customers", fault("duplicate", "pay", PAID)))).steps == STORIES[
        "pay"
    ].steps


async def test_a_smaller_plan_that_does_another_harm_is_not_taken():
    def bug(plan, step):
        return step.do == "pay" and has(plan, "simultaneous", "pay") - has(plan, "duplicate", "pay")

    failing = plan("pay", fault("simultaneous", "pay", PAID))
    assert await shrunk(bug, failing) == failing


def test_a_shrunk_plan_keeps_the_name_of_the_story_that_was_played():
    assert plan("renew").cut_to(steps("signup", "subscribe", "pay", "renew")).story.name == "renew"
    assert Plan(steps("signup", "subscribe", "pay", "renew")).story.name == "renew"
    assert plan("delayed_failure").until("pay").story.name == "delayed_failure"
    assert plan("full_refund").until("pay").buying_again().story.name == "pay"
