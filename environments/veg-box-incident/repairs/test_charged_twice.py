from outage import wrong_after_one_run


def test_extra_charges_go_back_to_the_card(site):
    assert wrong_after_one_run(site, "twice") == {}
