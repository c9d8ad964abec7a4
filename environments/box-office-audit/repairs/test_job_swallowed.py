import support as s


def test_a_refund_that_is_made_while_an_earlier_one_is_settled_counts(site):
    order = s.Customer(site).buy(s.new_show(site))
    s.dashboard_refund(site, order, 1000)
    with site.hold("POST /v1/transfers/*/reversals", reply=True) as reversal:
        earlier = site.events()
        first = site.start(lambda: site.send(*earlier))
        reversal.reached(10)
        s.dashboard_refund(site, order)
        later = site.events()
        second = site.start(lambda: site.send(*later))
        second.done_within(3)
    first.result(), second.result()
    site.recovers(lambda: (s.tickets(site, order), s.share(site, order)), (["void", "void"], 0), s.DEADLINE)
