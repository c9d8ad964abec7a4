from support import Member, soon

from faultlab.twin import outside


def test_refunds_and_disputes_of_the_oldest_sales_take_their_passes(site):
    site.reset()
    refunded, disputing = Member(site, "post@cobaltmaps.example"), Member(site, "team@dunlinaudio.example")
    charge = next(it["id"] for it in refunded.charges() if it["amount"] == 18000)
    site.stripe("POST", "/v1/refunds", {"charge": charge, "amount": 9000})
    site.act(outside.open_dispute, next(it["id"] for it in disputing.charges() if it["amount"] == 10000))
    soon(site, lambda: (refunded.passes(), disputing.passes()), (11 - 5, 3 - 5))
