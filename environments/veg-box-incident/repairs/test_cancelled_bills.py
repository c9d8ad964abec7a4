from outage import wrong_after_one_run


def test_a_cancelled_bill_credits_what_paid_for_it_once(site):
    assert wrong_after_one_run(site, "cancelled") == {}
