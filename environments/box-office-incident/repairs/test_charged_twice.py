import outage


def test_they_have_paid_once_and_keep_their_tickets(site):
    outage.repair(site)
    outage.comes_right(site, "twice")
