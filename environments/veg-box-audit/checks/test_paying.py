from support import STAFF, Customer, claim, dispute, refund, refunded, staff

from faultlab.twin import outside


def test_a_top_up_counts_once_it_is_paid(site):
    customer = Customer(site)
    session = customer.open("/me/top-ups", amount=2500, reference="first")
    assert customer.open("/me/top-ups", amount=2500, reference="first") == session
    assert (customer.wallet(), customer.states("top_ups")) == (0, ["open"])
    site.pay(session)
    site.settles(lambda: (customer.wallet(), site.mailed(customer.email, "top-up has arrived")), (2500, 1))
    assert customer.out_of_pocket() == 2500
    assert customer.status("POST", "/me/top-ups", {"amount": 499, "reference": "small"}) == 400


def test_a_top_up_is_worth_what_is_kept_with_its_bonus(site):
    customer = Customer(site)
    intent = customer.top_up(12000)
    site.settles(customer.wallet, 12600)
    site.idle()
    refund(site, intent, 2500)
    site.settles(customer.wallet, 9500)
    site.idle()
    dispute(site, intent)
    site.settles(customer.wallet, 0)


def test_an_order_holds_its_stock_until_it_expires(site):
    def stock():
        return next(it["stock"] for it in site.json("GET", "/shop")["items"] if it["sku"] == "jam")

    staff(site, "PUT", "/staff/shop/jam", {"name": "Jam", "price": 450, "stock": 3})
    customer = Customer(site)
    session = customer.open("/me/orders", items={"jam": 2})
    assert stock() == 1
    assert customer.status("POST", "/me/orders", {"items": {"jam": 2}, "reference": "more"}) == 409
    site.stripe("POST", f"/v1/checkout/sessions/{session}/expire")
    site.settles(lambda: (customer.states("orders"), stock()), (["unpaid"], 3))


def test_a_bank_debit_counts_when_it_clears(site):
    customer = Customer(site)
    sessions = [customer.open("/me/top-ups", amount=amount) for amount in (1000, 3000)]
    for session in sessions:
        site.pay(session, site.act(outside.delayed_token, session))
    site.idle()
    assert (customer.wallet(), customer.states("top_ups")) == (0, ["open", "open"])
    for session, clears in zip(sessions, (True, False), strict=True):
        site.act(outside.finish_delayed, site.act(outside.intent_of, session), clears)
    site.settles(lambda: (customer.wallet(), customer.states("top_ups")), (1000, ["paid", "unpaid"]))


def test_claims_on_an_order_go_to_the_card_up_to_what_is_left(site):
    customer = Customer(site)
    order, intent = customer.order(honey=2, eggs=1)
    first = claim(site, "orders", order, 320, "eggs")
    assert (first["card"], first["wallet"]) == (320, 0)
    assert claim(site, "orders", order, 320, "eggs") == first
    site.settles(lambda: (refunded(site, intent), site.mailed(customer.email, "Your refund")), (320, 1))
    refund(site, intent, 1000)
    site.idle()
    too_much = {"amount": 701, "reference": "honey"}
    assert site.request("POST", f"/staff/orders/{order}/claims", too_much, headers=STAFF).status == 409
    site.settles(lambda: (refunded(site, intent), customer.account()["orders"][0]["kept"]), (1320, 700))
    assert customer.wallet() == 0


def test_an_adjustment_is_made_once(site):
    customer = Customer(site)
    assert [customer.adjust(300, "late-van"), customer.adjust(300, "late-van"), customer.adjust(-100)] == [
        300,
        300,
        200,
    ]
    assert sum(it["amount"] for it in customer.call("GET", "/me/wallet")["entries"]) == 200


def test_old_customers_keep_their_money(site):
    accounts = [Customer(site, id).account() for id in (1, 2, 3)]
    assert [(it["wallet"], it["crate_deposit"]) for it in accounts] == [(8000, 500), (0, 500), (3250, 0)]
    assert [it["card_part"] for it in accounts[1]["bills"]] == [1800]
    assert [staff(site, "POST", "/staff/customers/2/crate-return")["wallet"] for _ in range(2)] == [500, 500]
    site.spoilt = True
