from support import Customer, next_week, staff, start_on_monday


def test_enough_is_picked_for_boxes_with_the_same_crops_in_other_portions(site):
    start_on_monday(site)
    week = f"/staff/weeks/{next_week(site)}"
    for box, portions in (("small", 1), ("large", 3)):
        staff(site, "PUT", f"{week}/boxes/{box}", {"contents": {"carrots": portions, "onions": portions}})
        customer = Customer(site)
        customer.adjust(5000)
        customer.call("PUT", "/me/standing-order", {"box": box})
        customer.billed()
    fields = staff(site, "GET", f"{week}/harvest")["fields"]
    assert {it["produce"]: it["portions"] for field in fields for it in field["pick"]} == {"carrots": 4, "onions": 4}
