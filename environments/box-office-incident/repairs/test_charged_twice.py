import history


def test_they_have_paid_once_and_keep_their_tickets(site):
    history.is_right(site, "repaired", "twice")
