import support as s


def test_a_refund_is_sent_after_a_day_without_stripe(site):
    customer = s.Customer(site)
    order = customer.buy(s.new_show(site))
    site.fail("*", "rate_limit", times=10_000)
    customer.give_back(order, 1)
    for _ in range(16):
        site.idle()
        site.wait(90 * 60)
    site.lift()
    assert customer.give_back(order, 1) == 200
    site.recovers(lambda: (s.refunded_at_stripe(site, order), s.share(site, order)), (2500, 2250), s.DEADLINE)
