import support as s


def test_a_share_is_sent_in_time_after_stripe_answered_500(site):
    order = s.Customer(site).order(s.new_show(site))
    site.fail("POST /v1/transfers", "error_before")
    s.pay(site, order)
    site.idle()
    site.recovers(lambda: s.share(site, order), 4500, s.DEADLINE)


def test_a_refund_is_sent_in_time_after_stripe_answered_500(site):
    customer = s.Customer(site)
    order = customer.buy(s.new_show(site))
    fault = site.fail("POST /v1/*refunds", "error_before")
    customer.give_back(order, 1)
    fault.reached(10)
    assert customer.give_back(order, 1) == 200
    site.recovers(lambda: s.refunded_at_stripe(site, order), 2500, s.DEADLINE)
