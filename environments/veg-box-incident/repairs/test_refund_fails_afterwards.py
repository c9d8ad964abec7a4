from afterwards import wrong_next_day


def test_an_extra_charge_still_goes_back_if_a_refund_fails_at_the_bank(site):
    assert wrong_next_day(site, "failed_refunds") == {}
