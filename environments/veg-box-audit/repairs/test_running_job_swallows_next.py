from support import Customer, refund


def test_a_refund_made_while_the_last_is_being_read_counts(site):
    customer = Customer(site)
    intent = customer.top_up(4000)
    site.idle()
    with site.hold("GET /v1/refunds*", reply=True) as reading:
        refund(site, intent, 500)
        first = site.events()
        site.start(lambda: site.send(*first)).done_within(5)
        reading.reached(5)
        refund(site, intent, 700)
        second = site.events()
        sending = site.start(lambda: site.send(*second))
        sending.done_within(5)
    sending.result()
    site.recovers(customer.wallet, 2800)
