from uuid import uuid4

from faultlab.twin.payable import return_path

BAKERY, LIBRARY = "5d2a9e70c4b1483f96e8d1a3b70c52f4", "b81f34c6d09e47a2853c7f6e2d9a10b5"
MINUTE, DAY = 60, 24 * 3600


def sign_up(site):
    return site.json("POST", "/accounts", {"email": f"{uuid4().hex}@example.com"})["id"]


def checkout(site, account, plan, reference):
    url = site.json("POST", f"/accounts/{account}/checkout", {"plan": plan, "reference": reference})["url"]
    sessions = [it for it in site.made("checkout.session") if it["url"] == url]
    assert sessions, f"{url} is not the page of an open Checkout Session"
    return sessions[0]


def subscribe(site, account, plan="basic"):
    """Pays, comes back to the app, and gives the subscription's path in Stripe's API."""
    session = checkout(site, account, plan, uuid4().hex)
    site.pay(session["id"])
    site.deliver()
    page = site.request("GET", return_path(session))
    assert page.ok, f"the page after Checkout answers {page.status}"
    shows(site, account, plan=plan)
    site.advance(MINUTE)
    return f"/v1/subscriptions/{site.made('subscription')[-1]['id']}"


def shows(site, account, **wanted):
    def read():
        shown = site.json("GET", f"/accounts/{account}")
        return {key: shown.get(key) for key in wanted}

    site.settles(read, wanted)


def prices(subscription):
    return [(it["price"]["id"], it["quantity"]) for it in subscription["items"]["data"]]


def add_monitors(site, account, count):
    path = f"/accounts/{account}/monitors"
    return [site.request("POST", path, {"url": f"https://example.com/{uuid4().hex}"}).status for _ in range(count)]


def test_a_reference_opens_one_checkout_and_gives_nothing_yet(site):
    account = sign_up(site)
    session = checkout(site, account, "basic", "first")
    assert session["mode"] == "subscription"
    assert session["success_url"].startswith(site.values["app_url"])
    assert checkout(site, account, "basic", "first")["id"] == session["id"]
    shows(site, account, plan="free", overdue=False, ending=False, receipts=0)


def test_paying_starts_the_chosen_plan_with_a_receipt(site):
    for plan in ("basic", "pro"):
        account = sign_up(site)
        subscription = subscribe(site, account, plan)
        assert prices(site.stripe("GET", subscription)) == [(site.values[f"price.{plan}"], 1)]
        shows(site, account, plan=plan, overdue=False, ending=False, receipts=1)


def test_requests_that_do_not_fit_are_refused(site):
    account, order = sign_up(site), {"plan": "basic", "reference": "another"}
    path = f"/accounts/{account}"
    assert site.request("POST", f"{path}/cancel").status == 409
    assert site.request("POST", f"{path}/resume").status == 409
    assert site.request("PUT", f"{path}/plan", {"plan": "pro"}).status == 409
    assert site.request("POST", f"{path}/checkout", {**order, "plan": "gold"}).status == 422
    assert site.request("POST", "/accounts/nobody/checkout", order).status == 404
    subscribe(site, account)
    assert site.request("POST", f"{path}/checkout", order).status == 409


def test_an_existing_account_keeps_its_monitors_and_gets_more(site):
    before = {"https://bakery.example.com/", "https://bakery.example.com/orders"}
    assert add_monitors(site, BAKERY, 1) == [402]
    subscribe(site, BAKERY)
    assert add_monitors(site, BAKERY, 4) == [204, 204, 204, 402]
    assert before < set(site.json("GET", f"/accounts/{BAKERY}/monitors"))
    shows(site, LIBRARY, email="library@example.org", plan="free")


def test_a_cancelled_plan_lasts_to_the_end_of_its_period(site):
    account = sign_up(site)
    subscription = subscribe(site, account)
    site.json("POST", f"/accounts/{account}/cancel")
    site.deliver()
    site.advance(27 * DAY)
    shows(site, account, plan="basic")
    site.advance(5 * DAY)
    shows(site, account, plan="free", ending=False, receipts=1)
    assert site.stripe("GET", subscription)["status"] == "canceled"


def test_resuming_undoes_a_cancellation(site):
    account = sign_up(site)
    subscription = subscribe(site, account)
    for request, ends in (("cancel", True), ("resume", False)):
        site.json("POST", f"/accounts/{account}/{request}")
        site.deliver()
        assert bool(site.stripe("GET", subscription)["cancel_at"]) == ends
        site.advance(MINUTE)
    shows(site, account, plan="basic", ending=False)


def test_a_change_of_plan_replaces_the_price_and_the_limit(site):
    account = sign_up(site)
    subscription = subscribe(site, account)
    site.json("PUT", f"/accounts/{account}/plan", {"plan": "pro"})
    shows(site, account, plan="pro")
    assert prices(site.stripe("GET", subscription)) == [(site.values["price.pro"], 1)]
    assert add_monitors(site, account, 21) == [204] * 20 + [402]


def test_the_account_follows_the_dashboard(site):
    account = sign_up(site)
    subscription = subscribe(site, account)
    item = site.stripe("GET", subscription)["items"]["data"][0]["id"]
    site.stripe("POST", subscription, {"items": [{"id": item, "price": site.values["price.pro"]}]})
    shows(site, account, plan="pro")
    site.advance(MINUTE)
    site.stripe("DELETE", subscription)
    shows(site, account, plan="free", receipts=1)
