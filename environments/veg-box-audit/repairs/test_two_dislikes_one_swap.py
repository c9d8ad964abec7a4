from support import Customer, next_week, staff, start_on_monday


def test_two_disliked_crops_of_one_family_both_keep_their_portions(site):
    start_on_monday(site)
    week = f"/staff/weeks/{next_week(site)}"
    for slug in ("swede", "turnips"):
        crop = {"name": slug, "family": "roots", "portion_grams": 500, "first_month": 1, "last_month": 12}
        staff(site, "PUT", f"/staff/produce/{slug}", crop | {"field": "Long field"})
    staff(site, "PUT", f"{week}/boxes/small", {"contents": {"carrots": 2, "potatoes": 3, "onions": 1}})
    customer = Customer(site).subscribe(wallet=2600, card=False)
    customer.call("PUT", "/me/dislikes", {"produce": ["carrots", "potatoes"]})
    customer.billed()
    packing = staff(site, "GET", f"{week}/packing")["packing"]
    (contents,) = [it["contents"] for it in packing if it["customer"] == customer.id]
    assert sum(contents.values()) == 6
    assert not {"carrots", "potatoes"} & set(contents)
