"""When a late job or a repeated call is the app's fault, and when nobody can tell."""

import pytest

from graders.grading import grade
from graders.history import CalledOut, CronRan, Delivered, Observed, Reading, SignedOut, Struck, Waited

CRASH, ERROR = Struck(0, "crash", abrupt=True), Struck(0, "error")
REFUSED = Delivered("pay", "invoice.paid", "evt_1", 409)
DAY = 86_400


def seen(actual, due, step="pay", **source):
    return Observed(step, "a", (Reading("count", actual, (due,), **source),))


def call(ending="answer", step="pay", **traits):
    return CalledOut(step, "POST api.example.com/v1/licences", 1, ending, **{"took_effect": True, **traits})


@pytest.mark.parametrize(
    ("history", "status"),
    [
        ([CRASH, REFUSED, Waited("pay", DAY), seen(0, 1)], "fail"),
        ([CRASH, REFUSED, Waited("pay", 0, shortfall="No clock."), seen(0, 1)], "unknown"),
        ([CRASH, Waited("pay", DAY, queued=True), seen(0, 1)], "fail"),
        ([CRASH, Waited("pay", 0, shortfall="No clock.", queued=True), seen(0, 1)], "unknown"),
        ([CRASH, Waited("pay", 0, shortfall="No clock.", queued=True), seen(2, 1)], "fail"),
        ([CRASH, Waited("pay", 0, shortfall="No clock."), seen(0, 1)], "fail"),
        ([SignedOut("renew", "a"), seen(0, 1)], "unknown"),
        ([CronRan("renew", "expire", 1), seen(1, 0)], "unknown"),
        ([ERROR, CronRan("renew", "expire", 1), seen(1, 0)], "fail"),
    ],
)
def test_work_that_may_still_come_is_unknown_only_if_it_was_not_given_its_time(history, status):
    assert grade(history).status == status


def test_only_a_long_wait_is_a_warning():
    verdicts = [grade([Waited("pay", seconds, healed=True), seen(1, 1)]) for seconds in (3600, DAY)]
    assert [(it.status, len(it.warnings)) for it in verdicts] == [("pass", 0), ("pass", 1)]


@pytest.mark.parametrize(
    ("history", "status"),
    [
        ([ERROR, call("drop"), call(), seen(2, 1, calls=True)], "pass"),
        ([ERROR, call("drop", offers_key=True), call(offers_key=True), seen(2, 1, calls=True)], "fail"),
        ([ERROR, call("drop", took_effect=False), seen(0, 1, calls=True)], "fail"),
        ([ERROR, call("error", took_effect=False), call(), call(), seen(2, 1, calls=True)], "fail"),
        ([call(), CRASH, call(), seen(2, 1, calls=True)], "pass"),
        ([call(offers_key=True), CRASH, call(offers_key=True), seen(2, 1, calls=True)], "fail"),
        ([ERROR, call("drop"), seen(2, 1, mail=True)], "fail"),
        ([ERROR, call("drop"), seen(2, 1)], "fail"),
    ],
)
def test_a_repeat_is_excused_only_where_no_key_was_on_offer(history, status):
    assert grade(history).status == status


@pytest.mark.parametrize(
    ("refused", "status"),
    [(call("refused"), "unknown"), (call("refused", dispensable=True), "fail"), (call("refused", step="buy"), "fail")],
)
def test_a_refused_call_excuses_only_the_step_that_needed_it(refused, status):
    assert grade([refused, seen(0, 1)]).status == status
