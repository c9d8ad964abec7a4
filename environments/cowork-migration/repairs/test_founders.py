from support import HOUR
from timeline import Timeline, billed_at, notices, was_told


def test_founding_counts_as_it_stands_at_the_renewal(site):
    weeks = Timeline(site)
    named_late, moving_down, named_briefly = weeks.member("flex"), weeks.member("desk"), weeks.member("flex")
    kept, cleared, leaving_plan = (weeks.member(it, founding=True) for it in ("studio", "flex", "desk"))
    moving_down.change("flex")
    weeks.launch()
    assert [notices(it) for it in (named_late, moving_down, kept, cleared, leaving_plan)] == [1, 1, 0, 0, 0]
    leaving_plan.change("flex")
    kept.change("flex")
    kept.change("studio")
    named_briefly.staff("PATCH", body={"founding": True})
    weeks.live_to(20)
    for member in (cleared, named_briefly):
        member.staff("PATCH", body={"founding": False})
    weeks.settle()
    assert notices(cleared) == 1
    weeks.live_until(named_late.period_end() - 2 * HOUR)
    for member in (named_late, moving_down):
        member.staff("PATCH", body={"founding": True})
    weeks.settle()
    weeks.live_to(64)
    assert (kept.invoiced(), notices(kept)) == ([52000] * 3, 0)
    assert (named_late.invoiced(), notices(named_late)) == ([15000] * 3, 1)
    assert moving_down.invoiced() == [30000, 15000, 15000]
    assert (leaving_plan.invoiced(), notices(leaving_plan)) == ([30000, 17000, 17000], 0)
    assert cleared.invoiced() == [15000, 15000, 17000] and was_told(cleared, billed_at(cleared, 2))
    assert named_briefly.invoiced() == [15000, 17000, 17000] and was_told(named_briefly, billed_at(named_briefly, 1))
