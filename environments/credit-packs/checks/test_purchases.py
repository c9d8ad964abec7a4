from uuid import uuid4

from faultlab.twin import outside
from faultlab.twin.payable import return_path

STUDIO, AGENCY = "7c1e4b0a9d2f4c6e8a35b1d07f92e641", "a48d0f7e25c341b6930e7b5c1f6a82d9"


def sign_up(site):
    return site.json("POST", "/users", {"email": f"{uuid4().hex}@example.com"})["id"]


def order(site, user, reference="first"):
    url = site.json("POST", f"/users/{user}/checkout", {"reference": reference})["url"]
    sessions = [it for it in site.made("checkout.session") if it["url"] == url]
    assert sessions, f"{url} is not the page of an open Checkout Session"
    return sessions[0]


def pay(site, session, method="pm_card_visa"):
    """Pays, comes back to the app, and gives the PaymentIntent's id."""
    site.pay(session["id"], method)
    site.deliver()
    page = site.request("GET", return_path(session))
    assert page.ok, f"the page after Checkout answers {page.status}"
    site.advance(5)
    return site.act(outside.intent_of, session["id"])


def has(site, user, credits):
    site.settles(lambda: site.json("GET", f"/users/{user}")["credits"], credits)


def buyer(site):
    user = sign_up(site)
    payment = pay(site, order(site, user))
    has(site, user, 100)
    return user, payment


def test_an_order_opens_checkout_for_one_pack(site):
    user = sign_up(site)
    session = order(site, user)
    items = site.stripe("GET", f"/v1/checkout/sessions/{session['id']}/line_items")["data"]
    assert [(it["price"]["id"], it["quantity"]) for it in items] == [(site.values["price.pack"], 1)]
    assert session["success_url"].startswith(site.values["app_url"])
    has(site, user, 0)
    assert site.request("POST", "/users/nobody/checkout", {"reference": "first"}).status == 404


def test_a_reference_names_one_order_of_one_user(site):
    user, other = sign_up(site), sign_up(site)
    first = order(site, user)["id"]
    assert order(site, user)["id"] == first
    assert len({first, order(site, user, "second")["id"], order(site, other)["id"]}) == 3


def test_each_pack_gives_100_credits(site):
    user, _ = buyer(site)
    pay(site, order(site, user, "second"))
    has(site, user, 200)


def test_a_bank_debit_that_clears_gives_credits(site):
    user = sign_up(site)
    session = order(site, user)
    debit = site.act(outside.delayed_token, session["id"])
    assert debit, "the payment page offers no bank debit"
    site.act(outside.finish_delayed, pay(site, session, debit), True)
    has(site, user, 100)


def test_an_existing_user_tops_up_and_keeps_what_they_had(site):
    pay(site, order(site, STUDIO))
    has(site, STUDIO, 340)
    has(site, AGENCY, 1180)
    assert [it["scene"] for it in site.json("GET", f"/users/{STUDIO}/renders")] == ["title-sequence", "logo-spin"]


def test_a_partial_refund_takes_a_credit_for_every_full_5_cents(site):
    user, payment = buyer(site)
    site.stripe("POST", "/v1/refunds", {"payment_intent": payment, "amount": 129})
    has(site, user, 75)


def test_refunding_spent_credits_leaves_a_debt(site):
    user, payment = buyer(site)
    site.json("POST", f"/users/{user}/renders", {"scene": "teapot", "frames": 30})
    has(site, user, 70)
    site.stripe("POST", "/v1/refunds", {"payment_intent": payment})
    has(site, user, -30)
    assert site.request("POST", f"/users/{user}/renders", {"scene": "teapot", "frames": 1}).status == 402


def test_an_open_dispute_takes_the_credits_back(site):
    user, payment = buyer(site)
    site.act(outside.open_dispute, site.stripe("GET", f"/v1/payment_intents/{payment}")["latest_charge"])
    has(site, user, 0)
