from graders.evidence import could_matter, steps_with_later_work, unseen_writes, worked_on
from graders.history import Called, Delivered, Observed, Reading, Wrote

PAID, OTHER = "checkout.session.completed", "charge.updated"
EVENTS = [Delivered("pay", PAID, "evt_1", 200), Delivered("pay", OTHER, "evt_2", 200)]
WRITE = Wrote("pay", "write", "orders", 1, PAID)


def seen(step, actual, payments=0, mail=False):
    return Observed(step, "a", (Reading("packs", actual, mail=mail),), {"payments": payments})


def test_only_an_event_or_page_that_the_app_acts_on_can_matter():
    acted_on = worked_on([[WRITE, *EVENTS]])
    assert could_matter(EVENTS, "events", PAID, acted_on) and could_matter(EVENTS, "events", "", acted_on)
    assert not could_matter(EVENTS, "events", OTHER, acted_on) and not could_matter(EVENTS, "return page", "", acted_on)
    assert not could_matter([*EVENTS, Delivered("buy", OTHER, "evt_3", 400, genuine=False)], "events", "", acted_on)
    assert could_matter(EVENTS, "any", "POST /v1/refunds", set())


def test_a_call_made_to_answer_a_fact_is_no_work_on_an_event():
    assert steps_with_later_work([*EVENTS, Called("pay", "GET /v1/charges", 1, 200)]) == {"pay"}
    assert steps_with_later_work([*EVENTS, Called("pay", "GET /v1/charges", 1, 200, for_fact=True)]) == set()


def test_a_fact_must_change_after_a_write_unless_it_is_mail_or_asked_of_stripe():
    before, after = seen("buy", 0), seen("pay", 1, payments=1)
    assert unseen_writes([WRITE, before, after]) == unseen_writes([after]) == {"packs"}
    assert unseen_writes([before, WRITE, after]) == unseen_writes([seen("signup", 5), seen("buy", 5)]) == set()
    assert unseen_writes([before, Called("pay", "GET /v1/charges", 1, 200, for_fact=True), after]) == set()
    assert unseen_writes([seen("buy", 0, mail=True), seen("pay", 1, 1, mail=True)]) == set()


def test_work_done_while_two_requests_race_is_credited_to_neither():
    assert worked_on([[Wrote("pay", "write", "orders", 1, "return", overlapped=True), WRITE]]) == {PAID}
