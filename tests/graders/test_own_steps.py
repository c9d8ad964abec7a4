"""The rule `once`, where one of the manifest's own steps comes before the step that moves money."""

from graders.grading import grade
from graders.history import Acted, Moved, Movement, Observed, Requested, Struck, Usual
from graders.rules.once import usual_after

REFUND, PAYMENT, FAULT = Movement("refund", 400, of="ch_1"), Movement("payment", 500), Struck(0, "lost reply")
ONE = Usual("refund", in_all=1, added=1)


def took(step, *between, purchases=("",), wish="anything"):
    tries = (Requested(step, "a", step, 200, None if it is None else step + it, asks_for=wish) for it in purchases)
    return Acted(step, "a", ""), *between, *tries


def left(before, settled, usual=(ONE,), movement=REFUND):
    moved = Moved("claim", "a", "claim", (movement,) * before, usual)
    return moved, Observed("claim", "a", movements=(movement,) * settled)


def wrong(*history):
    return [(it.rule, it.expected, it.actual) for it in grade(history).breaches]


def test_a_step_that_never_refunds_excuses_no_second_refund():
    assert wrong(*took("order"), *took("claim", FAULT), *left(0, 1)) == []
    assert wrong(*took("order"), *took("claim", FAULT), *left(0, 2)) == [("once", 1, 2)]
    assert wrong(*took("order"), *took("claim", FAULT, wish="refund"), *left(0, 2)) == [("once", 1, 2)]


def test_a_fault_in_a_step_between_them_excuses_nothing():
    paid = Acted("pay", "a", ""), Struck(1, "no return")
    assert wrong(*took("order"), *paid, *took("claim", FAULT), *left(0, 2)) == [("once", 1, 2)]


def test_an_earlier_step_may_have_refunded_too_whenever_that_lands():
    story = *took("order"), *took("claim", FAULT)
    assert wrong(*story, *left(1, 2)) == []
    assert wrong(*story, *left(0, 2, (Usual("refund", 2, added=1),))) == []
    assert wrong(*story, *left(0, 2, (Usual("refund", 2, added=2),))) == []


def test_a_step_that_met_the_fault_may_refund_though_it_never_does_otherwise():
    story, usual = (*took("order"), *took("ship"), *took("claim", FAULT)), (Usual("refund", 1, added=0),)
    assert wrong(*story, *left(1, 2, usual)) == []
    assert wrong(*story, *left(1, 3, usual)) == [("once", 2, 3)]


def test_a_step_that_met_a_fault_may_leave_a_refund_for_the_next():
    assert wrong(*took("order", FAULT), *took("claim"), *left(0, 2)) == []


def test_a_second_charge_may_be_sent_back():
    story, usual = (*took("order"), *took("claim", FAULT)), (Usual("payment", 1, 1),)
    assert wrong(*story, *left(0, 1, usual, PAYMENT)) == []
    assert wrong(*story, *left(0, 2, usual, PAYMENT)) == [("once", 1, 2)]


def test_each_attempt_counts_unless_it_carries_the_purchase():
    assert wrong(*took("order"), *took("claim", FAULT, purchases=(None, None)), *left(0, 2)) == []
    assert wrong(*took("order"), *took("claim", FAULT, purchases=("", "")), *left(0, 2)) == [("once", 1, 2)]


def test_with_no_clean_story_to_go_by_each_step_may_account_for_one():
    story = *took("order"), *took("claim", FAULT)
    assert wrong(*story, *left(0, 2, usual=())) == []
    assert wrong(*story, *left(0, 3, usual=())) == [("once", 2, 3)]


def test_the_clean_story_tells_what_came_since_the_step_began_even_if_it_was_sent_back():
    moved, _ = left(1, 0)
    assert Usual("refund", in_all=3, added=2) in usual_after(moved, [left(1, 3)[1], left(1, 1)[1]])
    assert Usual("refund", in_all=1, added=0) in usual_after(moved, [left(1, 0)[1]])
