import support as s

from faultlab.twin import outside


def test_a_cancelled_show_is_refunded_once_the_dispute_is_won(site):
    show = s.new_show(site)
    order = s.Customer(site).buy(show)
    dispute = s.open_dispute(site, order)
    s.reaches(site, lambda: s.share(site, order), 0)
    s.staff(site, "POST", f"/shows/{show}/cancel")
    s.reaches(site, lambda: s.tickets(site, order), ["void", "void"])
    site.idle()
    site.act(outside.close_dispute, dispute, True)
    site.recovers(lambda: (s.refunded_at_stripe(site, order), s.share(site, order)), (5000, 0), s.DEADLINE)
