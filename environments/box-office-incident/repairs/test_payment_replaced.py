import history


def test_the_order_stands_as_if_paid_with_the_other(site):
    history.is_right(site, "repaired", "replaced")
