from dataclasses import replace
from itertools import islice

import pytest

from faultlab.engine.planning.ruling_out import RuledOut
from faultlab.engine.planning.search import Search
from faultlab.engine.planning.sweep import Sweep
from faultlab.engine.profile import AppProfile
from faultlab.engine.trial.steps import STEP_ACTIONS
from faultlab.faults import FAULTS
from faultlab.stories import STEP_KINDS, STORIES
from graders.history import Lifted, Opened
from tests.quick.fake_app import CAN, CREATE, IGNORED, PAID, REFUNDED, FakeApp, counts_repeats, fault, plan

APP = FakeApp()
PLAYED = [APP.play(plan(name)) for name in ("pay", "full_refund", "two_purchases")]
DUPLICATE = fault("duplicate", "pay", PAID)


def swept(*kinds, sweep=None):
    return (sweep or Sweep(CAN, harsh=False)).entries([FAULTS[kind] for kind in kinds], PLAYED)


def test_like_points_are_merged_and_those_that_move_money_come_first():
    sweep = Sweep(CAN, harsh=False)
    assert [(it.fault.step, it.fault.on) for it in swept("duplicate", sweep=sweep)] == [
        ("pay", PAID),
        ("refund", REFUNDED),
        ("pay", IGNORED),
    ]
    assert (sweep.coverage.points, sweep.coverage.merged, sweep.coverage.capped) == (10, 7, 0)


def test_faults_take_turns_so_that_a_cap_leaves_each_its_best_point():
    sweep = Sweep(CAN, harsh=False, most=3)
    kinds = ["duplicate", "rate_limit", "write_fails"]
    assert [it.fault.kind for it in swept(*kinds, sweep=sweep)] == kinds
    assert sweep.coverage.capped == sweep.coverage.points - sweep.coverage.merged - 3 > 0


def test_the_sweep_is_the_same_every_time_and_restarts_come_last():
    entries = swept(*FAULTS)
    assert entries == swept(*FAULTS) and len({it.plan for it in entries}) == len(entries)
    assert (restarts := [it.plan.restarts for it in entries]) == sorted(restarts) and any(restarts)


def test_harsh_faults_are_swept_only_when_asked_for():
    assert swept("lost_webhook", "lookalike") == []
    assert {it.harsh for it in swept("lost_webhook", "lookalike", sweep=Sweep(CAN, harsh=True))} == {True}


def test_a_fault_is_also_tried_without_the_return_page_where_the_story_survives_that():
    sweep = Sweep(CAN, harsh=False, uncovering={STORIES["pay"].steps: fault("no_return")})
    plans = [it.plan for it in swept("duplicate", sweep=sweep)]
    assert plan("pay", DUPLICATE) in plans and plan("pay", DUPLICATE, fault("no_return")) in plans


@pytest.mark.parametrize("accepted", [False, True])
def test_a_failure_rules_out_its_like_unless_it_is_accepted_and_is_never_stacked_on(accepted):
    ruled_out, again = RuledOut(), plan("pay", DUPLICATE, fault("no_return"))
    ruled_out.note(FakeApp(counts_repeats).play(plan("pay", DUPLICATE)), accepted=accepted)
    assert ruled_out.covers(again, PLAYED[0], CAN) != accepted
    assert not ruled_out.covers(plan("full_refund", fault("duplicate", "refund", REFUNDED)), PLAYED[1], CAN)
    assert ruled_out.stacks_on_a_failure(plan("pay", fault("rate_limit", "buy", CREATE), DUPLICATE))


def searched(seed):
    return Search(Sweep(CAN, harsh=False), list(FAULTS.values()), seed)


def test_search_takes_no_point_from_the_purchase_that_follows_a_fault():
    tried = APP.play(plan("full_refund", fault("write_fails", "pay", "credits")))
    longer = replace(tried, history=(*tried.history, Lifted(), Opened("again.buy", "a")))
    assert list(searched(0).related_pairs([longer])) == list(searched(0).related_pairs([tried]))


def test_search_pairs_a_fault_with_others_in_the_same_step():
    first = fault("write_fails", "pay", "credits")
    pairs = [it.plan.faults for it in searched(0).related_pairs([APP.play(plan("full_refund", first))])]
    assert (DUPLICATE, first) in pairs and len(set(pairs)) == len(pairs)
    assert {(second.step, kept) for second, kept in pairs} == {("pay", first)}


def test_search_draws_the_same_plans_from_the_same_seed_and_no_harsh_fault():
    def drawn(seed):
        return [it.plan for it in islice(searched(seed).drawn(PLAYED), 50)]

    assert (plans := drawn(1)) == drawn(1) != drawn(2)
    assert max(len(it.faults) for it in plans) in (3, 4)
    assert not {fault.kind for it in plans for fault in it.faults} & {"lookalike", "both_paid", "no_return"}


def test_every_step_has_both_its_traits_and_its_action():
    assert {step.do for story in STORIES.values() for step in story.steps} == STEP_KINDS.keys() - {"own"}
    assert STEP_KINDS.keys() == STEP_ACTIONS.keys()


def test_learning_gives_a_new_profile_and_only_from_trials_that_passed():
    blank = AppProfile(3)
    learned = blank.learn([PLAYED[0], FakeApp(lambda plan, step: step.do == "refund").play(plan("full_refund"))])
    assert (blank.accepts, learned.accepts) == (set(), {PAID, IGNORED})


@pytest.mark.parametrize(
    ("version", "hangs"), [("18.5.0", True), ("22.5.9", True), ("22.6.0", False), ("23.0.0", False)]
)
def test_a_cut_reply_is_harsh_only_for_a_node_sdk_that_it_hangs(version, hangs):
    assert AppProfile(3, sdk=f"Stripe/v1 NodeBindings/{version}").cut_hangs_sdk == hangs
