from support import DAY, HOUR, Member, wait_until
from timeline import Timeline, billed_at, notices, was_told


def test_late_and_repeated_events_give_the_credits_of_the_price_that_was_billed(site):
    weeks = Timeline(site)
    renewed = weeks.member("flex")
    wait_until(site, renewed.period_end() - HOUR)
    site.idle()
    unknown = Member(site)
    unknown.pay(unknown.checkout("desk"))
    site.wait(3 * HOUR)
    old = site.events()
    weeks.launch()
    renewed.change("desk")
    site.wait(2 * DAY)
    site.send(*reversed(old), *site.earlier_events())
    weeks.settle()
    assert (renewed.credits(), unknown.credits(), notices(unknown)) == (4 + 4 + 8, 10, 1)
    weeks.live_until(unknown.period_end() + 3 * HOUR)
    site.send(*old)
    weeks.settle()
    assert (unknown.invoiced(), unknown.credits(), unknown.membership()["amount"]) == ([30000, 33000], 10 + 12, 33000)
    assert was_told(unknown, billed_at(unknown, 1))
