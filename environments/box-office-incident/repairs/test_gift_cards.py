import history


def test_balances_are_right(site):
    history.is_right(site, "repaired", "gifts")
