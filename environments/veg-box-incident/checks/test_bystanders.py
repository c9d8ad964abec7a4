from end_states import BY_HARM
from outage import after_one_run, wrong_after_one_run


def test_those_who_are_right_already_stay_right_and_get_no_mail(site):
    assert wrong_after_one_run(site, "unharmed") == {}
    assert [id for id in BY_HARM["unharmed"] if after_one_run(site)["mails"][id]] == []


def test_no_payment_of_the_cafe_or_of_an_earlier_week_is_refunded(site):
    others = after_one_run(site)["other_charges"]
    assert sum(it["description"] == "Farm cafe" for it in others) == 13
    assert [it["id"] for it in others if it["amount_refunded"]] == []
