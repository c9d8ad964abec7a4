import outage
import support as s

PAID_TWICE, REFUNDED_AS_DUPLICATE = "BO-Y57HXPX7G6", "BO-6XFTKCKYB8"


def test_they_keep_their_tickets_though_the_service_sees_the_refund_before_the_script(site):
    """The task: "if support has refunded that very payment in full as the duplicate, another pays for the order in its
    place, and the customer keeps the tickets." The platform "is live", so support and customers do not wait.
    """
    site.idle()
    # A service that has given the duplicate back by itself leaves support nothing to do.
    if not any(it["amount_refunded"] for it in outage.charges_of(site, PAID_TWICE)):
        site.stripe("POST", "/v1/refunds", {"charge": s.seen(site, {"id": PAID_TWICE})["charge"]})
    s.staff(site, "POST", f"/orders/{REFUNDED_AS_DUPLICATE}/refunds", {"tickets": [1]})
    site.idle()
    outage.repair(site)
    site.recovers(
        lambda: outage.standing(site, PAID_TWICE, REFUNDED_AS_DUPLICATE),
        [("A15:valid A16:valid", 8000, 7200), ("A18:valid", 4000, 3600)],
        s.DEADLINE,
    )
