from support import Member, promotion, refunded, soon


def test_returns_and_refunds_go_by_what_was_paid(site):
    member = Member(site)
    charge = member.buy("ten", code=promotion(site, percent_off=25, duration="once"))
    assert member.hand_back(2, "two").json()["amount"] == 3000
    soon(site, lambda: (member.passes(), refunded(site, charge)), (8, 3000))
    site.stripe("POST", "/v1/refunds", {"charge": charge})
    soon(site, member.passes, 0)
