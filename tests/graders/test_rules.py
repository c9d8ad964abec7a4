from graders.grading import grade
from graders.history import (
    Began,
    Called,
    Delivered,
    Exited,
    Flooded,
    Gap,
    Hung,
    JobEnded,
    Lifted,
    Movement,
    Observed,
    Opened,
    Reading,
    Reconciled,
    Requested,
    Reread,
    Shaken,
    Stopped,
    Struck,
    Tallied,
    Unpaid,
    Visited,
)
from graders.rules.facts import same

PAYMENT = Movement("payment", 500)
CRASH = Struck(0, "crash", abrupt=True)


def seen(actual, *allowed, mail=False):
    return Observed("pay", "a", (Reading("credits", actual, allowed, mail=mail),))


def moved(*movements, who="a"):
    return Observed("pay", who, movements=movements)


def asked(name="buy", purchase=None, who="a", status=200):
    wish = {"buy": "payment", "subscribe": "subscription"}.get(name, name)
    return Requested("pay", who, name, status, purchase, asks_for=wish)


def sent(status, event="evt_1", **more):
    return Delivered("pay", "charge.succeeded", event, status, **more)


def rules(*history):
    return [breach.rule for breach in grade(history).breaches]


def test_a_fact_must_equal_what_is_expected():
    assert grade([seen(100, 100)]).status == "pass"
    [breach] = grade([seen(200, 100)]).breaches
    assert (breach.fact, breach.expected, breach.actual) == ("credits", 100, 200)


def test_goods_given_early_count_even_if_taken_back():
    assert rules(seen(100, 0), seen(0, 0)) == ["facts"]


def test_any_fair_reading_of_the_truth_is_right():
    assert rules(seen(100, 0, 100)) == []


def test_values_are_compared_as_a_user_means_them():
    assert same(1, True) and same(0, False) and same([1, "a"], (1, "a")) and same(0.1 + 0.2, 0.3) and same("7", 7)
    assert not any([same(None, 0), same(2, True), same("1", True), same("x", 0), same([1], (1, 2)), same("7", "07")])


def test_an_unreadable_fact_is_unknown_but_does_not_hide_a_wrong_one():
    unreadable = Observed("pay", "a", (Reading("plan", error="no such table"),))
    assert grade([unreadable]).status == "unknown"
    assert "no such table" in grade([unreadable]).unknown[0]
    assert grade([unreadable, seen(200, 100)]).status == "fail"


def test_a_mail_may_repeat_only_after_a_crash_and_never_go_missing():
    assert rules(CRASH, seen(2, 1, mail=True)) == []
    assert rules(Struck(0, "duplicate"), seen(2, 1, mail=True)) == ["facts"]
    assert rules(CRASH, seen(0, 1, mail=True)) == ["facts"]
    assert rules(CRASH, seen(1, 0, mail=True)) == ["facts"]
    assert rules(CRASH, seen(2, 1)) == ["facts"]
    assert rules(Shaken(), seen(2, 1, mail=True)) == []
    assert rules(Shaken(), seen(2, 1)) == ["facts"]


def test_one_request_never_charges_twice():
    assert rules(asked(), moved(PAYMENT)) == []
    assert rules(asked(), moved(PAYMENT, PAYMENT)) == ["once"]


def test_a_purchase_on_stripes_side_is_a_wish_too():
    bought = Opened("buy", "a", at_stripe="payment")
    assert rules(bought, bought, moved(PAYMENT, PAYMENT)) == []
    assert rules(bought, Opened("buy", "a"), moved(PAYMENT, PAYMENT)) == ["once"]


def test_a_retry_is_a_new_wish_unless_it_carries_the_purchase():
    assert rules(asked(), asked(), moved(PAYMENT, PAYMENT)) == []
    assert rules(asked(purchase="p"), asked(purchase="p"), moved(PAYMENT, PAYMENT)) == ["once"]
    assert rules(asked(purchase="p"), asked(purchase="q"), moved(PAYMENT, PAYMENT)) == []


def test_another_customers_wish_excuses_nothing():
    assert rules(asked(), asked(who="b"), moved(PAYMENT, PAYMENT)) == ["once"]


def test_unlike_charges_are_not_a_double_charge():
    assert rules(asked(), moved(PAYMENT, Movement("payment", 50))) == []


def test_refunds_and_subscriptions_are_counted_too():
    refund, plan = Movement("refund", 100, of="ch_1"), Movement("subscription", 900, of="prod_1")
    assert rules(asked("refund"), moved(refund, refund)) == ["once"]
    assert rules(moved(refund, Movement("refund", 100, of="ch_2"))) == []
    assert rules(asked("subscribe"), moved(plan, plan)) == ["once"]


def test_an_empty_history_is_unknown():
    assert grade([]).status == grade([asked(), sent(200)]).status == "unknown"


def test_a_request_that_fails_with_no_fault_is_a_finding_unless_a_correct_app_could_do_the_same():
    def status(code, leeway, *before):
        return grade([*before, asked(status=code), Stopped("pay", "a", "request failed", leeway), seen(0, 0)]).status

    assert [status(500, "none"), status(409, "none"), status(None, "may refuse")] == ["fail"] * 3
    assert [status(409, "may refuse"), status(500, "may fail"), status(500, "none", CRASH)] == ["pass"] * 3
    assert status(404, "untested if refused") == "unknown"


def test_with_the_fault_lifted_a_new_purchase_must_work_unless_stripe_repeats_a_stored_500():
    stop, stored = Stopped("pay", "a", "request failed"), Called("pay", "POST /v1/customers", 1, 500, replayed=True)
    [breach] = grade([CRASH, Lifted(), asked(status=500), stop]).breaches
    assert breach.text == "with the fault lifted, a new buy is answered 500"
    verdict = grade([CRASH, Lifted(), stored, asked(status=500), stop, seen(0, 0)])
    assert verdict.status == "pass" and "reuses the idempotency key" in verdict.warnings[0]


def test_after_a_repeat_a_step_that_works_with_no_fault_must_work():
    history = [Struck(0, "duplicate"), asked(status=409)]
    assert rules(*history, Stopped("pay", "a", "request failed", "may refuse", worked_before=True)) == ["progress"]
    assert rules(*history, Stopped("pay", "a", "request failed", "may refuse")) == []


def test_a_good_card_must_end_in_a_payment_and_a_request_in_an_answer_when_no_fault_is_in_the_way():
    for entry in (Unpaid("pay", "a"), Hung("pay", "buy", 30)):
        assert (rules(entry), rules(CRASH, entry), rules(CRASH, Lifted(), entry)) == (["progress"], [], ["progress"])
    assert grade([Unpaid("pay", "a", authorised=True), seen(0, 0)]).status == "unknown"


def test_only_the_plainest_story_needs_an_accepted_event():
    assert rules(Began("pay", "/hook"), sent(400), seen(1, 1)) == ["progress"]
    assert rules(Began("pay"), sent(400), Observed("signup", "a")) == []
    assert rules(Began(), sent(400), seen(1, 1)) == rules(Began("pay"), sent(400), sent(200), seen(1, 1)) == []


def test_a_flood_of_events_and_a_reconcile_job_that_fails_are_unknown():
    for entry in (Flooded(3000), Reconciled(1, "no such table"), Reconciled(None)):
        assert grade([entry, seen(1, 1)]).status == "unknown"


def test_a_job_must_call_stripe_and_finish():
    call = Called("job", "POST /v1/invoices", 1, 200)
    assert rules(call, JobEnded("job", 0)) == []
    assert rules(JobEnded("job", 0)) == rules(CRASH, call, JobEnded("job", 1)) == ["progress"]
    assert rules(CRASH, Called("job", "POST /v1/invoices", 1, 500, replayed=True), JobEnded("job", 1)) == []
    assert grade([Tallied("job", {"invoice": 2}, {"invoice": 3}), seen(1, 1)]).status == "unknown"


def test_a_gap_is_neither_a_pass_nor_a_finding():
    for facts in (seen(100, 100), seen(0, 100)):
        verdict = grade([Gap("GET /v1/x"), facts])
        assert (verdict.status, verdict.breaches) == ("unknown", ())
        assert "GET /v1/x" in verdict.unknown[0]


def test_an_event_still_refused_is_a_finding_except_where_a_lease_may_expire():
    assert grade([sent(409), seen(0, 100)]).status == "fail"
    assert "settle_seconds" in grade([CRASH, sent(409), seen(0, 100)]).unknown[0]
    assert grade([CRASH, sent(None), sent(200), seen(0, 100)]).status == "fail"


def test_facts_that_heal_after_the_deadline_are_unknown():
    assert grade([seen(0, 100), Reread((seen(100, 100),))]).status == "unknown"


def test_state_is_judged_and_not_status_codes():
    assert grade([sent(503), sent(200), seen(100, 100)]).warnings == ()
    assert grade([sent(400, genuine=False), seen(0, 0)]).warnings == ()
    verdict = grade([sent(400), sent(400), seen(100, 100)])
    assert verdict.status == "pass" and "charge.succeeded is answered 400" in verdict.warnings[0]


def test_an_exit_and_a_repair_by_reconcile_are_warnings():
    verdict = grade([Exited("worker exited"), Reconciled(0, "", 1, "credits", "at deadline"), seen(1, 1)])
    assert (verdict.status, len(verdict.warnings)) == ("pass", 2)


def test_a_job_must_end_as_one_clean_run_does():
    clean = {"open invoice": 3}
    assert rules(CRASH, Tallied("job", {"open invoice": 3}, clean)) == []
    assert rules(CRASH, Tallied("job", {"open invoice": 2}, clean)) == ["as_once"]
    assert rules(CRASH, Tallied("job", {"open invoice": 3, "draft invoice": 1}, clean)) == ["as_once"]


def test_an_unfinished_job_may_leave_work_undone_but_not_done_twice():
    clean = {"open invoice": 3}
    assert rules(CRASH, Tallied("job", {"open invoice": 1, "draft invoice": 1}, clean, finished=False)) == []
    assert rules(CRASH, Tallied("job", {"open invoice": 4}, clean, finished=False)) == ["as_once"]


def test_a_job_that_repeats_different_rows_does_one_harm_and_one_that_skips_a_row_another():
    def harm(name, count):
        return grade([CRASH, Tallied("job", {name: count}, {name: 1}, finished=True)]).breaches[0].harm

    assert harm("open invoice for 1000 usd", 2) == harm("open invoice for 2500 usd", 3)
    assert harm("open invoice for 1000 usd", 2) not in (harm("open invoice for 1000 usd", 0), harm("customer", 2))


def test_too_much_and_too_little_are_different_harms_whatever_their_size():
    def harms(actual, expected):
        return grade([seen(actual, expected)]).harms

    assert harms(2, 1) == harms(300, 100) == harms("1", 0) != harms(0, 1) == harms(None, 5)
    assert harms(True, False) != harms(False, True) and harms([1, 2], [1]) != harms([], [1])


def test_an_event_that_the_app_always_refuses_is_no_lease():
    assert grade([CRASH, sent(400, unwanted=True), seen(0, 100)]).status == "fail"


def test_a_429_of_the_apps_own_is_unknown_until_a_retry_gets_through():
    for limited in (sent(429), sent(429, genuine=False), Visited("pay", "a", 429), Requested("buy", "a", "buy", 429)):
        assert "429" in grade([limited, seen(0, 100)]).unknown[0]
        assert grade([limited, seen(100, 100)]).status == "unknown"
    assert grade([sent(429), sent(200), seen(0, 100)]).status == "fail"
    assert grade([Called("pay", "GET /v1/charges", 1, 429), sent(429), seen(0, 100)]).status == "fail"


def test_a_job_may_bill_a_payer_as_often_as_its_clean_run_does():
    one, other = (Movement("payment", 500, payer=name) for name in ("cus_1", "cus_2"))
    assert rules(Tallied("job", {}, {}), moved(one, other)) == []
    assert rules(Tallied("job", {}, {}), moved(one, one)) == ["once"]
    verdict = grade([Tallied("job", {}, {}, most_alike=2), moved(one, one)])
    assert (verdict.status, len(verdict.warnings)) == ("pass", 1)


def test_a_retry_that_is_charged_twice_and_counted_once_leads_with_the_charge_and_keeps_its_id():
    miscounted = Observed("pay", "a", (Reading("credits", 100, (200,)),), movements=(PAYMENT, PAYMENT))
    [breach] = grade([asked(status=500), asked(), miscounted]).breaches
    assert (breach.rule, breach.text) == ("once", "the customer is charged twice after asking once")
    assert breach.harm == ("facts", "credits", "less")
    second = Requested("buy#2", "a", "buy", 200, asks_for="payment")
    assert grade([asked(), second, miscounted]).breaches[0].rule == "facts"
