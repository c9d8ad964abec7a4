import support as s


def test_money_that_returns_to_a_refunded_gift_card_cannot_be_spent(site):
    customer = s.Customer(site)
    card = customer.buy_gift_card(4000)
    order = customer.order(s.new_show(site), gift_card=card["code"])
    s.dashboard_refund(site, card, 3000)
    site.idle()
    assert s.balance(site, card["code"]) == 0
    site.idle()
    assert customer.abandon(order) == 200
    site.recovers(lambda: s.balance(site, card["code"]), 1000, s.DEADLINE)
