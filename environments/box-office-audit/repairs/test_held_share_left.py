import support as s

from faultlab.twin import outside


def test_a_share_that_falls_due_again_during_a_restriction_is_sent_after_it(site):
    order = s.Customer(site).buy(s.new_show(site))
    dispute = s.open_dispute(site, order)
    s.reaches(site, lambda: s.share(site, order), 0)
    site.wait(48 * s.HOUR)
    site.act(outside.set_transfers, s.LANTERN, False)
    site.act(outside.close_dispute, dispute, True)
    s.reaches(site, lambda: s.tickets(site, order), ["valid", "valid"])
    site.idle()
    site.act(outside.set_transfers, s.LANTERN, True)
    site.recovers(lambda: s.share(site, order), 4500, s.DEADLINE)
