from support import promotion
from timeline import Timeline, billed_at, was_told


def give(member, **terms):
    member.in_dashboard(discounts=[{"coupon": member.site.stripe("POST", "/v1/coupons", terms)["id"]}])


def test_discounts_last_as_they_would_have_and_those_for_some_months_delay_the_move(site):
    weeks = Timeline(site)
    for_months = weeks.member("desk", promotion(site, percent_off=50, duration="repeating", duration_in_months=2))
    for_good = weeks.member("desk", promotion(site, percent_off=10, duration="forever"))
    once, later, later_for_good, withdrawn = (weeks.member("desk") for _ in range(4))
    give(once, amount_off=1000, currency="usd", duration="once")
    give(withdrawn, percent_off=10, duration="forever")
    site.idle()
    weeks.launch()
    weeks.live_to(6)
    give(later, percent_off=50, duration="repeating", duration_in_months=2)
    give(later_for_good, percent_off=20, duration="forever")
    site.stripe("DELETE", f"/v1/subscriptions/{withdrawn.subscription()['id']}/discount")
    weeks.settle()
    weeks.live_to(94)
    assert for_months.invoiced() == [15000, 15000, 33000, 33000]
    assert for_good.invoiced() == [27000, 29700, 29700, 29700]
    assert once.invoiced() == [30000, 32000, 33000, 33000]
    assert later.invoiced() == [30000, 16500, 16500, 33000]
    assert later_for_good.invoiced() == [30000, 26400, 26400, 26400]
    assert withdrawn.invoiced() == [30000, 33000, 33000, 33000]
    assert was_told(for_months, billed_at(for_months, 2))
    assert all(was_told(it, billed_at(it, 1)) for it in (for_good, once, later))
    assert (for_months.credits(), for_good.credits()) == (10 + 10 + 12 + 12, 10 + 12 + 12 + 12)
