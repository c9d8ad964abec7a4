from outage import wrong_after_one_run


def test_credit_by_hand_gives_way_to_what_is_really_due(site):
    assert wrong_after_one_run(site, "by_hand") == {}
