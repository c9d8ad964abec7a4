import outage
import support as s
from cases import ORDERS

from faultlab.twin import outside

TOO_LATE, PAID_TWICE = "BO-6ZW582Z2YH", "BO-Y57HXPX7G6"


def test_the_customer_gets_credit_and_no_second_refund(site):
    """Rule 14: "If a refund for an order fails, whoever made it, the customer gets a new gift card for that amount,
    and a mail ... So the amount still counts as gone back, and the tickets stay as they are."

    The task: "An order that you have put right follows the rules from then on, like any other."
    """
    ids = [TOO_LATE, PAID_TWICE]
    outage.repair(site)
    site.recovers(lambda: outage.standing(site, *ids), [("", 0, 0), ("A15:valid A16:valid", 8000, 7200)], s.DEADLINE)
    charges = {charge["id"] for id in ids for charge in outage.charges_of(site, id)}

    def refunds():
        return [it["id"] for it in site.listed("refunds") if it["charge"] in charges and it["status"] != "failed"]

    def credits():
        return [site.mailed(ORDERS[id].email, "^Credit for order") for id in ids]

    for refund in refunds():
        site.act(outside.fail_refund, refund)
    site.recovers(credits, [1, 1], s.DEADLINE)

    outage.repair(site)
    assert (credits(), refunds()) == ([1, 1], [])
    assert [(tickets, share) for tickets, _, share in outage.standing(site, *ids)] == [
        ("", 0),
        ("A15:valid A16:valid", 7200),
    ]
