import outage


def test_balances_are_right(site):
    outage.repair(site)
    outage.comes_right(site, "gifts")
