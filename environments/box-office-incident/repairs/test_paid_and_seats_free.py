import history


def test_they_get_their_tickets_and_one_mail(site):
    history.is_right(site, "repaired", "seats_free")
