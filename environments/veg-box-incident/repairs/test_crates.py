from outage import wrong_after_one_run


def test_a_crate_that_came_back_gives_the_deposit_that_was_paid_once(site):
    assert wrong_after_one_run(site, "crates") == {}
