"""Handing unused passes back for a refund."""

from hub import locks
from hub.db import Row
from hub.errors import Conflict
from hub.passes import wallet
from hub.payments import refunds, reversals


def hand_back(member: Row, order_reference: str, count: int, reference: str) -> Row:
    """Gives the refund."""
    with locks.held(member["id"]):
        order = wallet.order(member["id"], order_reference)
        if order["status"] != "paid" or not order["payment"]:
            raise Conflict("Nothing was paid for that order.")
        if earlier := refunds.find(member["id"], "passes", reference):
            if earlier["payment"] != order["payment"]:
                raise Conflict("That reference is another return's.")
            return earlier
        reversals.review(member["id"], order["payment"])
        order = wallet.order(member["id"], order_reference)
        if count > min(wallet.held(order), wallet.balance(member["id"])):
            raise Conflict("You do not have that many unused passes from that order.")
        gone = order["passes"] - wallet.held(order) + count
        amount = order["amount"] * gone // order["passes"] - order["given_back"]
        return refunds.get(refunds.owe(member["id"], order["payment"], "passes", reference, amount))
