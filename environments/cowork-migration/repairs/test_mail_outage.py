from support import DAY, HOUR, wait_until
from timeline import Timeline, billed_at, notices, was_told


def test_a_notice_that_the_mail_server_held_up_goes_by_the_day_that_it_is_mailed(site):
    """PRICE-CHANGE.md 6: "Its date is its first renewal that meets all of these, as things stand when the notice is
    mailed: It is at least 14 days after that." 5: "No notice goes ... while a membership is set to cancel".
    """
    weeks = Timeline(site)
    staying, leaving = weeks.member("flex"), weeks.member("flex")
    renewal = staying.period_end()
    # A notice today is in time for that renewal, and one tomorrow is not.
    wait_until(site, renewal - 14 * DAY - 12 * HOUR)
    site.idle()
    site.fail_mail(times=10**6)
    weeks.run_job()
    site.idle()
    leaving.json("POST", "/membership/cancel")
    site.wait(DAY)
    site.idle()
    site.lift()
    weeks.launch()
    weeks.live_until(renewal + 31 * DAY + 3 * HOUR)
    assert staying.invoiced() == [15000, 15000, 17000] and was_told(staying, billed_at(staying, 2))
    assert (leaving.invoiced(), notices(leaving)) == ([15000], 0)
