import outage


def test_tickets_and_money_follow_them(site):
    outage.repair(site)
    outage.comes_right(site, "refunds")
