from support import STAFF, Customer, next_week, staff, start_on_monday


def test_an_account_needs_its_own_token(site):
    details = {"email": "gate.lodge@mail.example", "password": "correct-horse", "name": "Lodge", "postcode": "p72k2d1"}
    made = site.json("POST", "/customers", details)
    assert site.json("POST", "/sessions", details)["id"] == made["id"]
    own = {"Authorization": f"Bearer {made['token']}"}
    account = site.json("PATCH", "/me", {"safe_place": "Porch"}, headers=own | {"X-Customer": "1"})
    assert [account[it] for it in ("id", "postcode", "round", "safe_place")] == [
        made["id"],
        "P72 K2D1",
        "west",
        "Porch",
    ]
    assert site.request("POST", "/sessions", details | {"password": "wrong-horse"}).status == 401
    assert site.request("POST", "/customers", details | {"password": "wrong-horse"}).status == 409
    assert [site.request("GET", "/me").status, site.request("GET", "/staff/rounds", headers=own).status] == [401, 401]
    site.json("PUT", "/me/password", {"old": "correct-horse", "new": "another-horse"}, headers=own)
    assert site.request("GET", "/me", headers=own).status == 401


def test_those_who_wait_hear_when_their_area_opens(site):
    assert not site.json("GET", "/coverage?postcode=V93A1C2")["covered"]
    assert site.json("POST", "/waiting-list", {"email": "lake@mail.example", "postcode": "V93 A1C2"})["place"] == 1
    assert [it["area"] for it in staff(site, "GET", "/staff/waiting-list")["areas"]] == ["V93"]
    staff(site, "PUT", "/staff/rounds/kerry", {"name": "Kerry", "weekday": 3, "areas": ["V93"]})
    assert site.json("GET", "/coverage?postcode=V93A1C2") == {"covered": True, "round": "kerry", "weekday": 3}
    site.settles(lambda: site.mailed("lake@mail.example", "now deliver"), 1)


def test_seasons_run_over_the_new_year_and_recipes_follow_the_produce(site):
    january = {it["slug"] for it in site.json("GET", "/produce?month=1")["produce"]}
    assert {"kale", "squash"} <= january and "tomatoes" not in january
    assert [it["slug"] for it in site.json("GET", "/recipes?with=leeks,potatoes")["recipes"]] == [
        "leek-soup",
        "colcannon",
    ]
    staff(
        site, "PUT", "/staff/recipes/crisps", {"title": "Crisps", "minutes": 9, "method": "Bake.", "produce": ["kale"]}
    )
    assert site.json("GET", "/recipes/crisps")["produce"] == ["kale"]
    plan = {"contents": {"tomatoes": 1}}
    assert site.request("PUT", "/staff/weeks/2035-01-01/boxes/small", plan, headers=STAFF).status == 409


def test_what_is_paid_for_is_picked_packed_and_driven(site):
    start_on_monday(site)
    week = f"/staff/weeks/{next_week(site)}"
    customer, owing = Customer(site).subscribe(wallet=2600, card=False), Customer(site).subscribe(card=False)
    assert len(customer.call("GET", "/me/box")["contents"]) == 4
    staff(site, "PUT", f"{week}/boxes/small", {"contents": {"cabbage": 2, "carrots": 1}})
    customer.call("PUT", "/me/dislikes", {"produce": ["cabbage"]})
    customer.order(eggs=2)
    customer.billed()
    packed = {it["customer"]: it for it in staff(site, "GET", f"{week}/packing")["packing"]}
    assert (packed[customer.id]["contents"], packed[customer.id]["extras"]) == ({"carrots": 1, "chard": 2}, {"eggs": 2})
    assert owing.id not in packed
    fields = staff(site, "GET", f"{week}/harvest")["fields"]
    chard = next(it for field in fields for it in field["pick"] if it["produce"] == "chard")
    portions = sum(it["contents"].get("chard", 0) for it in packed.values())
    assert (chard["portions"], chard["grams"]) == (portions, 345 * portions)
    assert [it["customer"] for it in staff(site, "GET", f"{week}/rounds/city")["stops"]] == [customer.id]
    assert "2 x eggs" in site.request("GET", f"{week}/rounds/city?format=csv", headers=STAFF).text
    for _ in range(2):
        assert site.cron("nightly").status == 0
    site.settles(lambda: site.mailed(customer.email, "In your box"), 1)
    rating = {"week": str(next_week(site)), "stars": 4}
    assert customer.status("POST", "/me/ratings", rating) == 409
    staff(site, "POST", f"{week}/drops", {"customer": customer.id, "outcome": "safe_place"})
    customer.call("POST", "/me/ratings", rating)
    assert staff(site, "GET", f"{week}/ratings")["average"] == 4
