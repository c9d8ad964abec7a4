import history


def test_it_pays_for_its_order_or_goes_back(site):
    history.is_right(site, "lived", "later_debits")
