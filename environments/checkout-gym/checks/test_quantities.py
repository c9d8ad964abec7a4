from faultlab.twin import outside
from faultlab.twin.payable import return_path


def test_the_quantity_chosen_on_the_page_is_added_to_an_old_balance(site, new_customer):
    customer = new_customer("wheel@example.com")
    session = customer.order(quantity=3)
    assert session["amount_total"] == 1200
    site.act(outside.choose_quantity, session["id"], 20)
    customer.has(tokens=7)
    customer.pay(session)
    customer.has(tokens=27)


def test_the_limits_hold_in_the_order_and_on_the_page(site, customer):
    assert [customer.ask(quantity=it).status for it in (0, 21, 1.5)] == [422] * 3
    session = customer.order(quantity=1)
    [line] = site.stripe("GET", f"/v1/checkout/sessions/{session['id']}/line_items")["data"]
    assert (line["adjustable_quantity"]["minimum"], line["adjustable_quantity"]["maximum"]) == (1, 20)


def test_a_reference_is_one_order_whose_return_page_shows_the_tokens(site, customer):
    session = customer.order(reference="one", quantity=2)
    assert customer.order(reference="one", quantity=2)["id"] == session["id"]
    customer.pay(session)
    assert site.request("GET", return_path(session)).ok
    assert site.json("GET", customer.path)["tokens"] == 2
