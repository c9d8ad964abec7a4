"""Buying a bundle, through Checkout."""

from hub import clock, db, locks, settings
from hub.db import Row
from hub.errors import Conflict, Refused
from hub.mail import outbox
from hub.members import accounts
from hub.payments import customers, reversals
from hub.payments.gateway import Object, api, plain

UNSETTLED = ("open", "processing")


def bundles() -> list[Row]:
    return db.rows("select id, name, passes, amount from bundles where on_sale order by passes")


def get(order_id: str) -> Row:
    return db.one("order", "select * from pass_orders where id = ?", order_id)


def place(member: Row, bundle_id: str, reference: str) -> Row:
    bundle = next((it for it in bundles() if it["id"] == bundle_id), None)
    if bundle is None:
        raise Refused("There is no such bundle.")
    with locks.held(member["id"]):
        order = db.row("select * from pass_orders where member_id = ? and reference = ?", member["id"], reference)
        if order:
            if order["bundle"] != bundle_id:
                raise Conflict("That reference is another order's.")
            return order
        order_id = db.new_id("ord")
        # Nobody can pay a session until we hand out its address, so one that is not stored does no harm.
        session = _open_checkout(customers.ensure(member), order_id, bundle)
        db.insert(
            "pass_orders",
            id=order_id,
            member_id=member["id"],
            reference=reference,
            bundle=bundle_id,
            passes=bundle["passes"],
            amount=bundle["amount"],
            status="open",
            session=session["id"],
            url=session["url"],
            created_at=clock.now(),
        )
        return get(order_id)


def _open_checkout(customer: str, order_id: str, bundle: Row) -> Object:
    price = {"currency": settings.CURRENCY, "unit_amount": bundle["amount"], "product_data": {"name": bundle["name"]}}
    session = api.checkout.sessions.create(
        {
            "mode": "payment",
            "customer": customer,
            "client_reference_id": order_id,
            "line_items": [{"price_data": price, "quantity": 1}],
            "allow_promotion_codes": True,
            "metadata": {"purpose": "passes"},
            "success_url": f"{settings.PUBLIC_URL}/passes/thanks/{order_id}",
            "cancel_url": f"{settings.PUBLIC_URL}/passes/bundles",
        }
    )
    return plain(session)


def sync(order_id: str) -> None:
    with locks.held(get(order_id)["member_id"]):
        order = get(order_id)
        if order["status"] not in UNSETTLED:
            return
        session = plain(api.checkout.sessions.retrieve(order["session"], {"expand": ["payment_intent"]}))
        status = _status_of(session)
        if status == "paid":
            _fulfil(order, session)
        elif status != order["status"]:
            db.update("pass_orders", order_id, status=status)


def _status_of(session: Object) -> str:
    if session["status"] != "complete":
        return str(session["status"])
    if session["payment_status"] != "unpaid":
        return "paid"
    failed = session["payment_intent"]["status"] in ("requires_payment_method", "canceled")
    return "failed" if failed else "processing"


def _fulfil(order: Row, session: Object) -> None:
    # A free order has no payment.
    payment = session["payment_intent"]["id"] if session["payment_intent"] else None
    if payment:
        db.update("pass_orders", order["id"], payment=payment)
        reversals.review(order["member_id"], payment)
    email = accounts.get(order["member_id"])["email"]
    with db.transaction():
        db.update(
            "pass_orders",
            order["id"],
            status="paid",
            paid_at=clock.now(),
            amount=session["amount_total"],
        )
        outbox.post("passes_ready", order["id"], email, passes=order["passes"])
