from dataclasses import replace

import pytest

from faultlab.engine.memory.outline import edits, outline_of
from faultlab.engine.planning.entry import Entry, Likeness
from faultlab.engine.planning.packing import packs_of
from faultlab.engine.planning.pruning import Pruning
from faultlab.engine.planning.ruling_out import RuledOut
from faultlab.engine.planning.sweep import Sweep
from faultlab.faults import FAULTS
from graders.history import Struck, entries
from tests.quick.fake_app import CAN, CREATE, IGNORED, PAID, REFUNDED, FakeApp, counts_repeats, fault, plan

PLAYED = [FakeApp().play(plan(name)) for name in ("pay", "full_refund", "two_purchases")]
NO_RETURN = fault("no_return")


def pruned(*kinds):
    sweep = Sweep(CAN, harsh=False, pruning=Pruning(frozenset({IGNORED})))
    return sweep, sweep.entries([FAULTS[it] for it in kinds], PLAYED)


def test_an_ignored_event_is_left_out_until_the_app_acts_on_it():
    sweep, kept = pruned("duplicate")
    assert ([it.fault.on for it in kept], sweep.coverage.pruned) == ([PAID, REFUNDED], 1)
    assert sweep.taken_back({PAID}, [], []) == []
    assert ([it.fault.on for it in sweep.taken_back({IGNORED}, [], [])], sweep.coverage.pruned) == ([IGNORED], 0)


def test_what_has_failed_before_is_neither_pruned_nor_capped():
    sweep = Sweep(CAN, harsh=False, most=1, pruning=Pruning(frozenset({IGNORED})))
    sweep.is_due = lambda it: it.fault.on == IGNORED
    assert [it.fault.on for it in sweep.entries([FAULTS["duplicate"]], PLAYED)] == [IGNORED, PAID]


def test_an_event_whose_work_was_not_seen_stands_for_no_other():
    for sweep in (Sweep(it, harsh=False, pruning=Pruning()) for it in (CAN, replace(CAN, lags=True))):
        struck = {it.fault.on for it in sweep.entries([FAULTS["crash_after_reply"]], PLAYED)}
        assert IGNORED in struck and ({PAID, REFUNDED} <= struck) == sweep.can.lags


def test_no_fault_loses_its_cell():
    every = {it.fault.kind for it in Sweep(CAN, harsh=False).entries(FAULTS.values(), PLAYED)}
    assert {it.fault.kind for it in pruned(*FAULTS)[1]} == every


def test_the_point_that_stands_for_others_is_the_one_where_a_slip_must_show():
    def at(step, hidden):
        return Entry(
            plan("full_refund", fault("write_fails", step, "credits")), likeness=Likeness("same", hidden, step)
        )

    pruning, hidden, shown = Pruning(), at("pay", 4), at("refund", 0)
    assert pruning.keep([hidden, shown]) == [shown]
    assert pruning.take_back(set(), [shown], []) == []
    assert pruning.take_back(set(), [replace(hidden, plan=plan("pay", fault("database_busy", "pay")))], []) == [hidden]
    assert pruning.keep([hidden, shown]) == [shown] and pruning.take_back(set(), [], [shown]) == [hidden]


@pytest.mark.parametrize("most", [None, 1], ids=["pruned", "capped"])
def test_an_axis_is_tried_in_the_handler_where_another_axis_has_failed(most):
    def failure(kind, *point):
        return Entry(plan("full_refund", fault(kind, *point)), cause=REFUNDED)

    can = replace(CAN, databases={"database": {"write": (FAULTS["database_busy"].action,)}})
    sweep = Sweep(can, harsh=False, most=most, pruning=None if most else Pruning())
    late, kept = failure("late", "refund", REFUNDED), sweep.entries([FAULTS["database_busy"]], PLAYED)
    assert "refund" not in [it.fault.step for it in kept]
    assert sweep.taken_back_near([]) == sweep.taken_back_near([late, failure("write_fails", "refund", "credits")]) == []
    back, counts = sweep.taken_back_near([late]), sweep.coverage
    assert [(it.fault.kind, it.fault.step, it.cause) for it in back] == [("database_busy", "refund", REFUNDED)]
    assert counts.points == counts.merged + counts.pruned + counts.capped + len(kept) + len(back)


def test_a_fault_that_includes_one_which_failed_in_any_step_is_expected_to_fail():
    ruled_out, failed = RuledOut(), FakeApp(counts_repeats).play(plan("pay", fault("duplicate", "pay", PAID)))
    assert failed.failed
    ruled_out.note(failed, accepted=False)
    later, elsewhere = (
        plan("full_refund", fault("duplicate_later", *it)) for it in [("pay", PAID), ("refund", REFUNDED)]
    )
    assert [ruled_out.includes_a_failure(it, PLAYED[1], CAN) for it in (later, elsewhere)] == [True, False]


def entry(story, *faults, attempt=None, **more):
    return Entry(plan(story, *faults), likeness=Likeness(attempt=attempt), **more)


AT_REFUND = entry("full_refund", fault("write_fails", "refund", "credits"), attempt=(REFUNDED, 0))


@pytest.mark.parametrize(
    ("other", "shares"),
    [
        (entry("pay", fault("rate_limit", "buy", CREATE)), True),
        (entry("full_refund", fault("database_busy", "refund", "credits"), attempt=(REFUNDED, 0)), True),
        (entry("full_refund", fault("database_busy", "refund", "credits"), attempt=(REFUNDED, 1)), False),
        (entry("full_refund", fault("duplicate", "refund", REFUNDED)), False),
        (entry("full_refund", fault("late", "pay", PAID)), False),
        (entry("pay", fault("duplicate_later", "pay", PAID)), False),
        (entry("two_purchases", fault("duplicate", "pay", PAID)), False),
        (entry("pay", fault("crash_at_call", "buy", CREATE)), False),
        (entry("pay", fault("outage", "buy", CREATE), may_stop=True), False),
    ],
)
def test_faults_share_a_trial_only_where_neither_can_hide_the_other(other, shares):
    assert len(packs_of([AT_REFUND, other])) == 2 - shares


def test_a_fault_that_needs_the_return_page_is_kept_from_one_that_needs_none():
    without = entry("pay", fault("duplicate", "pay", PAID), NO_RETURN, return_page=False)
    with_page = entry("pay", fault("new_event_id", "pay", PAID), return_page=True)
    assert len(packs_of([without, with_page])) == 2


def test_in_a_shared_trial_only_a_members_own_fault_counts_for_it():
    [pack] = packs_of([AT_REFUND, rider := entry("pay", fault("duplicate", "pay", PAID))])
    whole = FakeApp().play(pack.plan)
    for member in (AT_REFUND, rider):
        own = pack.outcome_for(member, whole)
        assert [(it.index, it.text) for it in entries(own.history, Struck)] == [(0, member.fault.describe())]


PYTHON = """import os
LIMIT = 3
class Shop:
    def pay(self):
        return 1
def serve():
    def inner():
        return 2
    return inner
"""
SCRIPT = """import a from 'a';
const LIMIT = 3;
const pay = async () => [0].map(() => 1);
app.post('/hook', (request) => { return 2; });
"""


@pytest.mark.parametrize(
    ("name", "text", "old", "new", "functions"),
    [
        ("app.py", PYTHON, "return 1", "return 5", ["pay"]),
        ("app.py", PYTHON, "return 2", "return 5", ["inner"]),
        ("app.py", PYTHON, "LIMIT = 3", "LIMIT = 4", ["<module>"]),
        ("app.py", PYTHON, "import os", "import os, sys  # note\n", []),
        ("app.py", PYTHON, "\n", "\r\n", []),
        ("app.py", PYTHON, "def serve():", "def serve(:", ["<module>"]),
        ("app.js", SCRIPT, "=> 1", "=> 5", ["pay"]),
        ("app.js", SCRIPT, "return 2", "return 5", ["POST /hook"]),
        ("app.js", SCRIPT, "LIMIT = 3", "LIMIT = 4", ["<module>"]),
        ("app.js", SCRIPT, "return 2;", "return 2; // note\n", []),
        ("schema.sql", "create table a (b)", "(b)", "(c)", ["<module>"]),
        ("app.py", PYTHON, "    def pay(self):\n        return 1\n", "    pass\n", ["<module>"]),
        ("app.js", SCRIPT, "const pay = async () => [0].map(() => 1);", "", ["<module>"]),
        ("prices.json", "[1]", "1", "2", ["<module>"]),
        ("shop.db", "a", "a", "b", []),
        ("notes.md", "a", "a", "b", []),
    ],
)
def test_an_edit_is_traced_to_its_function(tmp_path, name, text, old, new, functions):
    (tmp_path / name).write_text(text)
    before = outline_of(tmp_path, {})
    (tmp_path / name).write_text(text.replace(old, new))
    assert edits(before, outline_of(tmp_path, before)) == {(name, it) for it in functions}
