import support as s


def test_the_share_of_an_order_paid_mostly_by_gift_card_is_sent(site):
    customer = s.Customer(site)
    order = customer.buy(s.new_show(site), gift_card=customer.buy_gift_card(4000)["code"])
    site.recovers(lambda: s.share(site, order), 4500, s.DEADLINE)
