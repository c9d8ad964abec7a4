from afterwards import CLAIMS, seen, wrong_next_day


def test_what_gave_back_an_extra_charge_does_not_count_against_claims(site):
    assert seen(site)["claims"] == CLAIMS
    assert wrong_next_day(site, "claims") == {}


def test_credits_and_deposits_follow_what_happens_next(site):
    assert wrong_next_day(site, "credits") == {}
