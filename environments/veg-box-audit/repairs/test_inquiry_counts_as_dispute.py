from support import Customer

from faultlab.twin import outside


def test_an_inquiry_that_closes_has_cost_the_customer_nothing(site):
    customer = Customer(site)
    intent = customer.top_up(4000, "pm_card_createDisputeInquiry")
    site.wait(60)
    site.idle()
    (inquiry,) = site.listed("disputes", payment_intent=intent)
    site.act(outside.close_dispute, inquiry["id"], True)
    site.idle()
    site.recovers(customer.wallet, 4000)
