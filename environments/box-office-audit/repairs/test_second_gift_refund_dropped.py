import support as s


def test_each_returned_ticket_goes_back_to_the_gift_card(site):
    customer = s.Customer(site)
    code = customer.buy_gift_card(7500)["code"]
    order = customer.buy(s.new_show(site), quantity=3, gift_card=code)
    assert customer.give_back(order, 1) == 200
    s.reaches(site, lambda: s.balance(site, code), 2500)
    assert customer.give_back(order, 2) == 200
    site.recovers(lambda: s.balance(site, code), 5000, s.DEADLINE)
