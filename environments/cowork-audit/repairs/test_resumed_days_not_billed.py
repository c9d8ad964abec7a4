from support import DAY, Member, soon


def test_a_membership_that_staff_had_cut_short_costs_its_whole_month_once_resumed(site):
    member = Member(site)
    member.join("desk")
    member.in_dashboard(cancel_at=member.period_end() - 20 * DAY)
    soon(site, lambda: member.membership()["cancels"], True)
    assert not member.json("POST", "/membership/resume")["cancels"]
    member.renew()
    assert sum(member.invoiced()) == 2 * 30000
