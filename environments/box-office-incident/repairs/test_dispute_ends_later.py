import history


def test_tickets_and_money_follow_it(site):
    history.is_right(site, "lived", "later_disputes")
