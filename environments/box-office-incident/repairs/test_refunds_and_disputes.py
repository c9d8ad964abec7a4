import history


def test_tickets_and_money_follow_them(site):
    history.is_right(site, "repaired", "refunds")
