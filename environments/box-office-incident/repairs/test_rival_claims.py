import history


def test_seats_and_gift_money_go_to_the_right_order(site):
    history.is_right(site, "repaired", "claims")
