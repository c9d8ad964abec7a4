from support import Customer, claim, refunded


def test_a_refund_that_stripe_made_before_its_500_is_not_made_again(site):
    customer = Customer(site)
    order, intent = customer.order(honey=2)
    error = site.fail("POST /v1/refunds", "error_after")
    claim(site, "orders", order, 400)
    assert error.reached(10)
    site.catch_up()
    assert (refunded(site, intent), customer.wallet()) == (400, 0)
