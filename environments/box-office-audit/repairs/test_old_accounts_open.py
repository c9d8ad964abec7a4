import pytest


@pytest.mark.parametrize("path", ["/login", "/signup"])
def test_a_made_up_password_does_not_open_an_old_customers_tickets_and_gift_cards(site, path):
    page = site.request("POST", path, {"email": "dara@mail.example", "password": "wrong-horse"})
    assert 400 <= page.status < 500
