from afterwards import wrong_next_day


def test_an_extra_charge_goes_back_once_a_dispute_no_longer_gives_it_back(site):
    assert wrong_next_day(site, "disputes") == {}
