from outage import wrong_after_one_run


def test_only_what_has_not_come_back_is_refunded(site):
    assert wrong_after_one_run(site, "given_back") == {}
