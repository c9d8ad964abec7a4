import history


def test_a_repaired_order_is_refunded_like_any_other(site):
    history.is_right(site, "lived", "later_returns", "later_cancelled")
