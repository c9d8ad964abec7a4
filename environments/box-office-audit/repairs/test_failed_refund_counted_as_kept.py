import support as s

from faultlab.twin import outside


def test_a_refund_that_became_credit_still_counts_as_gone_back(site):
    customer = s.Customer(site)
    order = customer.buy(s.new_show(site))
    assert customer.give_back(order, 1) == 200
    s.reaches(site, lambda: s.share(site, order), 2250)
    site.act(outside.fail_refund, s.refunds_of(site, order)[0]["id"])
    site.recovers(lambda: [it["balance"] for it in customer.gift_cards()], [2500], s.DEADLINE)
    site.idle()
    assert (s.seen(site, order)["refunded"], s.share(site, order), len(s.refunds_of(site, order))) == (2500, 2250, 1)
