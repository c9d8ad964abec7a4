from timeline import Timeline, billed_at, notices, shown, was_told


def test_a_move_down_that_waited_at_the_launch_happens_at_the_price_of_its_day(site):
    weeks = Timeline(site)
    near, founder, asking_again = weeks.member("desk"), weeks.member("studio", founding=True), weeks.member("desk")
    weeks.skip_to(20)
    far, withdrawing = weeks.member("studio"), weeks.member("desk")
    members = (near, founder, asking_again, far, withdrawing)
    for member in members:
        member.change("flex")
    weeks.skip_to(21)
    weeks.launch()
    assert [it.membership()["next_plan"] for it in members] == ["flex"] * 5
    withdrawing.change("desk")
    asking_again.change("desk")
    asking_again.change("flex")
    weeks.settle()
    assert shown(withdrawing) == ("desk", 30000, None)
    weeks.live_to(40)
    assert shown(near) == ("flex", 15000, None)
    weeks.live_to(64)
    assert (near.invoiced(), near.credits()) == ([30000, 15000, 17000], 10 + 4 + 5)
    assert (far.invoiced(), far.credits()) == ([52000, 17000], 20 + 5)
    assert (founder.invoiced(), notices(founder)) == ([52000, 15000, 15000], 0)
    assert (withdrawing.invoiced(), asking_again.invoiced()) == ([30000, 33000], [30000, 17000, 17000])
    assert was_told(near, billed_at(near, 2)) and was_told(far, billed_at(far, 1))
