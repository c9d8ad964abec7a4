from support import DAY, Member, promotion


def test_a_discount_ends_when_it_would_have_without_the_move_down(site):
    member = Member(site)
    member.join("desk", promotion(site, percent_off=50, duration="repeating", duration_in_months=2))
    site.wait(3 * DAY)
    member.change("flex")
    for _ in range(2):
        site.idle()
        member.renew()
    assert member.invoiced() == [15000, 7500, 15000]
