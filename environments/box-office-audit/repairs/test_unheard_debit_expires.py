import support as s


def test_a_debit_keeps_its_seats_though_its_event_comes_after_the_hold(site):
    show = s.new_show(site, seats=2)
    order = s.Customer(site).order(show)
    s.pay(site, order, s.DEBIT)
    late = site.events()
    site.wait(3 * s.HOUR)
    site.cron("holds")
    site.idle()
    assert s.free_seats(site, show) == 0
    site.send(*late)
    site.idle()
    s.end_debit(site, order, cleared=True)
    site.recovers(lambda: s.tickets(site, order), ["valid", "valid"], s.DEADLINE)
