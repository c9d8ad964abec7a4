import history


def test_they_get_their_money_back(site):
    history.is_right(site, "repaired", "too_late", "held")
