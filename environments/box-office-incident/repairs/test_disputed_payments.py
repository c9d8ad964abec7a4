import history


def test_only_an_open_or_lost_dispute_counts(site):
    history.is_right(site, "repaired", "disputes")
