from outage import wrong_after_one_run


def test_top_ups_that_were_paid_are_credited(site):
    assert wrong_after_one_run(site, "top_ups") == {}
