from support import DAY, promotion, wait_until
from timeline import Timeline, last_month


def test_the_move_does_not_undo_what_staff_did_to_discounts_while_the_system_was_down(site):
    """PRICE-CHANGE.md 9: "Every discount, also one that staff give after the notice, applies for exactly as long as it
    would have without the move." 13: "The system may be down for up to a week at a time, ... also over a renewal.
    Memberships that have had their notice must be billed rightly all the same."

    Stripe makes one invoice before any app can hear of the change, so only what follows the outage is judged.
    """
    weeks = Timeline(site)
    given = weeks.member("desk")
    withdrawn = weeks.member("desk", promotion(site, percent_off=10, duration="forever"))
    weeks.skip_to(13)
    weeks.launch()
    date = withdrawn.period_end()
    weeks.live_until(date - 3 * DAY)
    coupon = site.stripe("POST", "/v1/coupons", {"percent_off": 20, "duration": "forever"})["id"]
    given.in_dashboard(discounts=[{"coupon": coupon}])
    site.stripe("DELETE", f"/v1/subscriptions/{withdrawn.subscription()['id']}/discount")
    wait_until(site, date + DAY)
    weeks.live_until(date + 2 * DAY)
    weeks.live_until(withdrawn.period_end() + DAY)
    assert [last_month(it) for it in (given, withdrawn)] == [26400, 33000]
