from datetime import UTC, datetime, timedelta

from support import DAY, HOUR, Member, now, wait_until
from timeline import Timeline, billed_at, shown, was_told


def test_each_moves_at_their_first_renewal_after_the_notice_period(site):
    weeks = Timeline(site)
    opening = Member(site, "office@alderprint.example")
    opening.staff("PATCH", body={"founding": False})
    near = weeks.member("flex")
    weeks.skip_to(20)
    far = weeks.member("studio")
    renewal = far.period_end()
    weeks.skip_to(21)
    weeks.launch()
    weeks.live_to(40)
    weeks.launch()
    assert [shown(it) for it in (near, far)] == [("flex", 15000, None), ("studio", 52000, None)]
    weeks.live_to(64)
    assert (near.invoiced(), near.credits()) == ([15000, 15000, 17000], 4 + 4 + 5)
    assert (opening.invoiced(), opening.credits()) == ([26000, 26000, 33000], 13 + 8 + 12)
    assert (far.invoiced(), far.credits(), billed_at(far, 1)) == ([52000, 59000], 20 + 25, renewal)
    assert [shown(it) for it in (near, far)] == [("flex", 17000, None), ("suite", 59000, None)]
    assert was_told(near, billed_at(near, 2)) and was_told(opening, billed_at(opening, 2)) and was_told(far, renewal)
    assert near.json("POST", "/membership/cancel")["cancels"]


def test_the_date_of_one_who_joined_on_a_31st_is_their_renewal(site):
    weeks = Timeline(site)
    tomorrow = datetime.fromtimestamp(now(site) + DAY, UTC).replace(hour=12)
    days = (tomorrow + timedelta(it) for it in range(100))
    wait_until(site, int(next(it for it in days if it.day == 31 and it.month not in (7, 12)).timestamp()))
    site.idle()
    member = weeks.member("flex")
    wait_until(site, member.period_end() - 3 * DAY)
    site.idle()
    weeks.launch()
    weeks.live_until(member.period_end() + 31 * DAY + 3 * HOUR)
    assert member.invoiced() == [15000, 15000, 17000]
    assert was_told(member, billed_at(member, 2))
