import outage


def test_each_organiser_is_paid_once(site):
    outage.repair(site)
    outage.comes_right(site, "shares")
