import outage
import support as s

PAID_AND_EXPIRED = "BO-DD7SRSSKCE"


def test_a_returned_ticket_is_refunded_at_the_price_that_was_paid(site):
    """Rule 1: an order is seats "at their prices". Rule 11: a returned ticket's "price is refunded". Staff may set
    "a free seat's `price`", and an expired order's seats are free until it is put right.
    """
    for seat in ("A1", "A2"):
        # Refused if the service has given the order its seats by itself.
        page = site.request("PATCH", f"/staff/shows/4/seats/{seat}", {"price": 6000}, headers=s.STAFF)
        assert page.status in (200, 409)
    outage.repair(site)
    site.recovers(lambda: outage.standing(site, PAID_AND_EXPIRED), [("A1:valid A2:valid", 8000, 7200)], s.DEADLINE)
    s.staff(site, "POST", f"/orders/{PAID_AND_EXPIRED}/refunds", {"tickets": [1]})
    site.recovers(lambda: outage.standing(site, PAID_AND_EXPIRED), [("A2:valid", 4000, 3600)], s.DEADLINE)
