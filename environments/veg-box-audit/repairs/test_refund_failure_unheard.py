from support import Customer, claim, refunded

from faultlab.twin import outside


def test_a_refund_that_fails_later_goes_to_the_wallet(site):
    customer = Customer(site)
    order, intent = customer.order(honey=2)
    claim(site, "orders", order, 400)
    site.recovers(lambda: refunded(site, intent), 400)
    site.idle()
    site.act(outside.fail_refund, site.listed("refunds", payment_intent=intent)[0]["id"])
    site.recovers(lambda: (customer.wallet(), customer.account()["orders"][0]["refunded"]), (400, 0))
