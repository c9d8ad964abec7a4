"""Keeps a copy of how much of a payment has gone back, by refund or dispute, whoever began it."""

from hub import db, locks, settings
from hub.db import Row
from hub.mail import outbox
from hub.mail.templates import dollars
from hub.members import accounts
from hub.payments.gateway import Object, api, every, naming

REFUND_UNDONE = ("failed", "canceled")
DISPUTE_OVER = ("won", "warning_closed", "prevented")


def payer(payment: str | None) -> str | None:
    """The member who made this payment, if it was for passes or a room."""
    query = "select member_id from pass_orders where payment = ? union select member_id from bookings where payment = ?"
    member_id: str | None = db.value(query, payment, payment)
    return member_id


def refunded(payment: str) -> int:
    return int(db.value("select refunded from reversals where payment = ?", payment) or 0)


def review_payment(payment: str) -> None:
    if member_id := payer(payment):
        review(member_id, payment)


def review(member_id: str, payment: str) -> None:
    with locks.held(member_id):
        refunds = every(api.refunds, **naming(payment))
        disputes = every(api.disputes, **naming(payment))
        with db.transaction():
            db.upsert(
                "reversals",
                "payment",
                payment=payment,
                refunded=sum(it["amount"] for it in refunds if it["status"] not in REFUND_UNDONE),
                disputed=any(it["status"] not in DISPUTE_OVER for it in disputes),
            )
            for refund in refunds:
                _follow(refund)


def _follow(refund: Object) -> None:
    ours = db.row("select * from refunds where id = ?", (refund["metadata"] or {}).get("refund"))
    if ours is None:
        return
    if refund["status"] in REFUND_UNDONE:
        mark_failed(ours, refund["amount"])
    elif ours["status"] == "queued":
        db.update("refunds", ours["id"], status="sent", amount=refund["amount"])


def mark_failed(ours: Row, amount: int) -> None:
    with db.transaction():
        db.update("refunds", ours["id"], status="failed", amount=amount)
        if ours["purpose"] == "booking":
            email = accounts.get(ours["member_id"])["email"]
            outbox.post("refund_failed", ours["id"], settings.FRONT_DESK, amount=dollars(amount), email=email)
