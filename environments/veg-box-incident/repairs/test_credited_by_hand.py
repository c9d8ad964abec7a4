from outage import wrong_after_one_run


def test_credit_by_hand_gives_way_to_what_the_top_up_is_worth(site):
    assert wrong_after_one_run(site, "by_hand") == {}
