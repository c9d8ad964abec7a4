import support as s


def test_a_paid_order_keeps_its_seats_while_stripe_cannot_be_asked(site):
    show = s.new_show(site, seats=2)
    order = s.Customer(site).order(show)
    s.pay(site, order)
    late = site.events()
    site.wait(3 * s.HOUR)
    outage = site.fail("*", "error_before", times=10_000)
    site.cron("holds")
    outage.reached()
    site.idle()
    assert s.free_seats(site, show) == 0
    site.lift()
    site.send(*late)
    site.recovers(lambda: s.tickets(site, order), ["valid", "valid"], s.DEADLINE)
