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


def test_no_more_than_the_total_goes_back_after_a_failed_refund(site):
    customer, show = s.Customer(site), s.new_show(site, price=3000)
    code = customer.buy_gift_card(2000)["code"]
    order = customer.buy(show, gift_card=code)
    refund = s.dashboard_refund(site, order, 1000)
    site.act(outside.fail_refund, refund["id"])
    s.reaches(site, lambda: site.mailed(customer.email, "^Credit for order"), 1)
    s.dashboard_refund(site, order, 4000)
    s.reaches(site, lambda: s.seen(site, order)["refunded"], 5000)
    s.staff(site, "POST", f"/shows/{show}/cancel")
    site.recovers(lambda: (s.seen(site, order)["refunded"], s.balance(site, code)), (6000, 1000), s.DEADLINE)
