from timeline import Timeline, billed_at, notices, shown, was_told


def test_a_discount_whose_coupon_was_deleted_neither_holds_up_the_move_nor_ends(site):
    """PRICE-CHANGE.md 2: "the notices that are due then go out within 15 minutes". 6: "Other discounts delay nothing."
    9: "Every discount ... applies for exactly as long as it would have without the move."

    At Stripe, deleting a coupon only stops new redemptions.
    """
    weeks = Timeline(site)
    for_good, for_months = weeks.member("desk"), weeks.member("desk")
    weeks.skip_to(5)
    offers = {for_good: {"duration": "forever"}, for_months: {"duration": "repeating", "duration_in_months": 1}}
    for member, terms in offers.items():
        coupon = site.stripe("POST", "/v1/coupons", {"percent_off": 10, **terms})["id"]
        member.in_dashboard(discounts=[{"coupon": coupon}])
        site.stripe("DELETE", f"/v1/coupons/{coupon}")
    weeks.skip_to(21)
    weeks.launch()
    site.settles(lambda: [notices(it) for it in offers], [1, 1])
    weeks.live_to(63)
    assert (for_good.invoiced(), for_months.invoiced()) == ([30000, 27000, 29700], [30000, 27000, 33000])
    assert all(was_told(it, billed_at(it, 2)) and shown(it) == ("desk", 33000, None) for it in offers)
