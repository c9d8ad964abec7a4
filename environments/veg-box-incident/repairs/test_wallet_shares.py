from outage import wrong_after_one_run


def test_a_try_that_came_to_nothing_gives_its_wallet_share_back(site):
    assert wrong_after_one_run(site, "wallet") == {}
