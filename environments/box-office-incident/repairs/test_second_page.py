import support as s


def test_an_order_whose_payment_we_have_not_heard_of_cannot_be_paid_again(site):
    customer, show = s.Customer(site), s.new_show(site)
    order = customer.order(show, reference="once")
    s.pay(site, order)
    late = site.events()
    again = customer.ask_for(show, reference="once")
    assert again.status != 200 or again.json()["url"] in (None, order["url"])
    site.send(*late)
    site.recovers(lambda: s.tickets(site, order), ["valid", "valid"], s.DEADLINE)
