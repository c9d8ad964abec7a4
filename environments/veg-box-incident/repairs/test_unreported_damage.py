from outage import after_one_run, wrong_after_one_run


def test_orders_cards_refunds_and_disputes_that_we_never_heard_of_count(site):
    assert wrong_after_one_run(site, "unreported") == {}
    assert after_one_run(site)["receipts"][76] == 1
