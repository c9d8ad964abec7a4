from timeline import Timeline, billed_at, notices, was_told

from faultlab.twin import outside


def test_cancelling_and_resuming_on_either_side_of_the_notice(site):
    weeks = Timeline(site)
    gone, back_soon, back_late, leaving, wavering, by_staff = (weeks.member("flex") for _ in range(6))
    for member in (gone, back_soon, back_late):
        member.json("POST", "/membership/cancel")
    weeks.launch()
    assert [notices(it) for it in (gone, back_soon, back_late, leaving, wavering, by_staff)] == [0, 0, 0, 1, 1, 1]
    back_soon.json("POST", "/membership/resume")
    for member in (leaving, wavering):
        assert member.json("POST", "/membership/cancel")["cancels"]
    site.act(outside.portal_cancel, by_staff.subscription()["id"])
    weeks.settle()
    assert notices(back_soon) == 1
    weeks.live_to(25)
    for member in (back_late, wavering):
        assert not member.json("POST", "/membership/resume")["cancels"]
    site.act(outside.portal_resume, by_staff.subscription()["id"])
    weeks.settle()
    weeks.live_to(64)
    assert [(it.invoiced(), it.status()) for it in (gone, leaving)] == [([15000], "canceled")] * 2
    assert (notices(gone), notices(leaving)) == (0, 1)
    for member in (back_soon, wavering, by_staff):
        assert member.invoiced() == [15000, 17000, 17000] and was_told(member, billed_at(member, 1))
    assert back_late.invoiced() == [15000, 15000, 17000] and was_told(back_late, billed_at(back_late, 2))
