import pytest
from support import now
from timeline import Timeline, notices, shown


def test_a_change_of_plan_between_the_notice_and_the_date(site):
    weeks = Timeline(site)
    down_early = weeks.member("desk")
    weeks.skip_to(20)
    up, declined, raised = (weeks.member("flex") for _ in range(3))
    undecided, lowered, same = weeks.member("desk"), weeks.member("desk"), weeks.member("studio")
    weeks.skip_to(21)
    weeks.launch()
    down_early.change("flex")
    undecided.change("flex")
    weeks.live_to(45)

    item = up.subscription()["items"]["data"][0]
    start, end = item["current_period_start"], item["current_period_end"]
    difference = (33000 - 15000) * (end - now(site)) / (end - start)
    up.change("desk")
    declined.declining()
    assert declined.request("POST", "/membership/plan", {"plan": "desk"}).status == 402
    declined.declining(False)
    undecided.change("desk")
    same.change("suite")
    raised.set_price("price_studio", "none")
    lowered.set_price("price_flex", "none")
    weeks.settle()
    assert (shown(up), up.credits()) == (("desk", 33000, None), 12)
    assert [shown(it) for it in (declined, undecided)] == [("flex", 15000, None), ("desk", 30000, None)]
    assert (shown(same), shown(raised)) == (("studio", 52000, None),) * 2
    assert shown(lowered) == ("flex", 15000, None)

    weeks.live_to(64)
    assert (up.invoiced(), up.credits()) == ([15000, pytest.approx(difference, abs=5), 33000], 12 + 12)
    assert down_early.invoiced() == [30000, 17000, 17000]
    assert (declined.invoiced(), undecided.invoiced()) == ([15000, 17000], [30000, 33000])
    assert (same.invoiced(), raised.invoiced(), lowered.invoiced()) == ([52000, 59000], [15000, 59000], [30000, 17000])
    assert {notices(it) for it in (down_early, up, declined, raised, undecided, lowered, same)} == {1}
