from support import Member, stays


def test_a_move_down_outlasts_a_declined_move_up_but_not_a_paid_one(site):
    declined, paying = Member(site), Member(site)
    for member in (declined, paying):
        member.join("desk")
        member.change("flex")
    declined.declining()
    assert declined.request("POST", "/membership/plan", {"plan": "studio"}).status == 402
    declined.declining(False)
    paying.change("studio")
    stays(site, lambda: [it.membership()["next_plan"] for it in (declined, paying)], ["flex", None])
    paying.renew()
    assert (declined.invoiced(), paying.invoiced()[-1]) == ([30000, 15000], 52000)
