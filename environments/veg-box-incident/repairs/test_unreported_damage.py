from outage import after_one_run, wrong_after_one_run


def test_orders_and_refunds_that_we_never_heard_of_count(site):
    assert wrong_after_one_run(site, "unreported") == {}
    orders = [order for it in after_one_run(site)["accounts"].values() for order in it["orders"]]
    assert sorted(it["status"] for it in orders) == ["paid", "paid", "paid", "unpaid"]
