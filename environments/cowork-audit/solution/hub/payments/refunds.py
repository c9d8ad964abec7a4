"""Refunds that we owe. Each is written down first, and then sent until Stripe has it or turns it down."""

import stripe

from hub import clock, db, locks
from hub.db import Row
from hub.jobs import queue
from hub.payments import reversals
from hub.payments.gateway import api, naming, new_key_after_error


def get(refund_id: str) -> Row:
    return db.one("refund", "select * from refunds where id = ?", refund_id)


def find(member_id: str, purpose: str, reference: str) -> Row | None:
    query = "select * from refunds where member_id = ? and purpose = ? and reference = ?"
    return db.row(query, member_id, purpose, reference)


def owe(member_id: str, payment: str, purpose: str, reference: str, amount: int) -> str:
    refund_id = db.new_id("ref")
    with db.transaction():
        db.insert(
            "refunds",
            id=refund_id,
            member_id=member_id,
            payment=payment,
            purpose=purpose,
            reference=reference,
            amount=amount,
            created_at=clock.now(),
        )
        queue.enqueue("refund.send", refund_id)
    return refund_id


def send(refund_id: str) -> None:
    refund = get(refund_id)
    with locks.held(refund["member_id"]):
        # This finds the refund if an earlier try made it.
        reversals.review(refund["member_id"], refund["payment"])
        refund = get(refund_id)
        if refund["status"] != "queued":
            return
        amount = _still_due(refund)
        if amount <= 0:
            db.update("refunds", refund_id, status="sent", amount=0)
            return
        try:
            with new_key_after_error("refunds", refund_id):
                api.refunds.create(
                    {**naming(refund["payment"]), "amount": amount, "metadata": {"refund": refund_id}},
                    {"idempotency_key": f"{refund_id}-{amount}-{refund['attempt']}"},
                )
        except (stripe.InvalidRequestError, stripe.CardError):
            reversals.mark_failed(refund, amount)
        else:
            reversals.review(refund["member_id"], refund["payment"])


def _still_due(refund: Row) -> int:
    """Staff may have refunded some of the payment in the Dashboard."""
    if refund["purpose"] == "booking":
        return int(refund["amount"] - reversals.refunded(refund["payment"]))
    paid = db.value("select amount from pass_orders where payment = ?", refund["payment"])
    return int(min(refund["amount"], paid - reversals.refunded(refund["payment"])))


def failed() -> list[Row]:
    query = """
        select refunds.id, email, amount, created_at from refunds join members on members.id = member_id
        where status = 'failed' and purpose = 'booking' and paid_by_hand_at is null order by created_at
    """
    return db.rows(query)


def note_paid_by_hand(refund_id: str) -> None:
    refund = db.one("failed refund", "select * from refunds where id = ? and status = 'failed'", refund_id)
    db.update("refunds", refund_id, paid_by_hand_at=refund["paid_by_hand_at"] or clock.now())
