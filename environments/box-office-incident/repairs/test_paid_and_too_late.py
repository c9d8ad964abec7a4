import outage


def test_they_get_their_money_back(site):
    outage.repair(site)
    outage.comes_right(site, "too_late", "held")
