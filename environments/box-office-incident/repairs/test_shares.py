import history


def test_each_organiser_is_paid_once(site):
    history.is_right(site, "repaired", "shares")
