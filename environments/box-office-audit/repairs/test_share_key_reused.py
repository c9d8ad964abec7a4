import support as s

from faultlab.twin import outside


def test_the_share_comes_back_after_a_dispute_that_is_won_the_same_day(site):
    order = s.Customer(site).buy(s.new_show(site))
    dispute = s.open_dispute(site, order)
    s.reaches(site, lambda: s.share(site, order), 0)
    site.act(outside.close_dispute, dispute, True)
    site.recovers(lambda: s.share(site, order), 4500, s.DEADLINE)
