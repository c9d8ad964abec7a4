"""Turns Stripe's events into jobs. An event only says what to look at: the job reads the present state from Stripe."""

from hub import clock, db
from hub.jobs import queue
from hub.payments import reversals
from hub.payments.gateway import Object, api, every

TYPES = [
    "charge.dispute.closed",
    "charge.dispute.created",
    "checkout.session.async_payment_failed",
    "checkout.session.async_payment_succeeded",
    "checkout.session.completed",
    "checkout.session.expired",
    "customer.subscription.created",
    "customer.subscription.deleted",
    "customer.subscription.updated",
    "invoice.paid",
    "invoice.payment_failed",
    "refund.created",
    "refund.failed",
    "subscription_schedule.updated",
]


def accept(event: Object) -> None:
    with db.transaction():
        if db.insert_new("stripe_events", id=event["id"], type=event["type"], received_at=clock.now()):
            _route(event["data"]["object"])


def _route(subject: Object) -> None:
    """The Stripe account also serves the café, so much of what comes is not ours."""
    match subject["object"]:
        case "checkout.session":
            if order_id := db.value("select id from pass_orders where session = ?", subject["id"]):
                queue.enqueue("order.sync", order_id)
        case "subscription" | "subscription_schedule" | "invoice":
            if db.row("select 1 from members where stripe_customer = ?", subject["customer"]):
                queue.enqueue("customer.sync", subject["customer"])
        case "refund" | "dispute":
            for payment in (subject["payment_intent"], subject["charge"]):
                if reversals.payer(payment):
                    queue.enqueue("payment.review", payment)


def replay(_: str) -> None:
    for event in reversed(every(api.events, types=TYPES, delivery_success=False)):
        if not db.row("select 1 from stripe_events where id = ?", event["id"]):
            accept(event)
