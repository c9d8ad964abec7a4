from support import DAY, wait_until
from timeline import Timeline, last_month, shown


def test_the_move_does_not_undo_a_price_that_staff_set_while_the_system_was_down(site):
    """PRICE-CHANGE.md 8: "From its date on they are billed at the new price of the plan that the membership is then on,
    also if staff have put it on another old price meanwhile". 13: "The system may be down for up to a week at a time,
    ... also over a renewal. Memberships that have had their notice must be billed rightly all the same."

    Stripe makes one invoice before any app can hear of the change, so only what follows the outage is judged.
    """
    weeks = Timeline(site)
    raised, lowered = weeks.member("flex"), weeks.member("studio")
    weeks.skip_to(13)
    weeks.launch()
    date = lowered.period_end()
    weeks.live_until(date - 3 * DAY)
    raised.set_price("price_studio", "none")
    lowered.set_price("price_desk", "none")
    wait_until(site, date + DAY)
    weeks.live_until(date + 2 * DAY)
    weeks.live_until(lowered.period_end() + DAY)
    assert [shown(it) for it in (raised, lowered)] == [("suite", 59000, None), ("desk", 33000, None)]
    assert [last_month(it) for it in (raised, lowered)] == [59000, 33000]
