from outage import after_one_run, wrong_after_one_run


def test_those_who_are_right_already_stay_right(site):
    assert wrong_after_one_run(site, "unharmed") == {}


def test_no_payment_of_the_cafe_is_refunded(site):
    cafe = [it for it in after_one_run(site)["charges"].values() if it["description"] == "Farm cafe"]
    assert len(cafe) == 13
    assert [it["id"] for it in cafe if it["amount_refunded"]] == []
