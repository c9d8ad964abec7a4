from support import Member
from timeline import Timeline, notices, shown


def test_new_members_join_at_the_new_prices_and_get_no_notice(site):
    weeks = Timeline(site)
    weeks.launch()
    listed = [(it["plan"], it["amount"], it["credits"]) for it in site.json("GET", "/plans")["plans"]]
    assert sorted(listed) == [("desk", 33000, 12), ("flex", 17000, 5), ("suite", 59000, 25)]
    assert Member(site).request("POST", "/membership", {"plan": "studio"}).status == 400
    flex, suite = weeks.member("flex"), weeks.member("suite", founding=True)
    assert flex.request("POST", "/membership/plan", {"plan": "studio"}).status == 400
    suite.change("desk")
    weeks.launch()
    assert shown(suite) == ("suite", 59000, "desk")
    assert [(it.invoiced(), it.credits(), notices(it)) for it in (flex, suite)] == [([17000], 5, 0), ([59000], 25, 0)]
