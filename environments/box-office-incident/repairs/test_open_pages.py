import history


def test_only_what_is_pending_can_be_paid(site):
    history.is_right(site, "repaired", "pages")
