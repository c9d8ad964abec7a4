from support import Customer, ask, staff


def test_what_is_paid_for_has_a_stop_after_its_area_leaves_the_round(site):
    site.spoilt = True
    customers = [Customer(site, postcode=it) for it in ("T12 A1C2", "T23 A1C2")]
    for customer in customers:
        customer.order(honey=1)
    # An app may refuse either change, and keep the stops in that way.
    ask(site, "PUT", "/staff/rounds/city", {"name": "Cork city", "weekday": 2, "areas": ["T34"]})
    ask(site, "PUT", "/staff/rounds/south", {"name": "Southside", "weekday": 2, "areas": ["T12"]})
    rounds = [it["slug"] for it in staff(site, "GET", "/staff/rounds")["rounds"]]
    for customer in customers:
        week = customer.account()["orders"][0]["week"]
        stops = [stop for it in rounds for stop in staff(site, "GET", f"/staff/weeks/{week}/rounds/{it}")["stops"]]
        assert [it["extras"] for it in stops if it["customer"] == customer.id] == ["1 x honey"]
