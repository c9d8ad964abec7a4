"""How many passes a member has, and using one."""

from hub import clock, db, locks
from hub.db import Row
from hub.errors import PaymentNeeded

_ORDERS = """
    select
        pass_orders.*,
        coalesce(disputed, 0) as disputed,
        coalesce(refunded, 0) + (
            select coalesce(sum(refunds.amount), 0) from refunds
            where refunds.payment = pass_orders.payment and refunds.status = 'queued'
        ) as given_back
    from pass_orders left join reversals using (payment)
    where member_id = ?
"""


def orders(member_id: str) -> list[Row]:
    return db.rows(f"{_ORDERS} order by created_at, pass_orders.rowid", member_id)


def order(member_id: str, reference: str) -> Row:
    return db.one("order", f"{_ORDERS} and reference = ?", member_id, reference)


def held(order: Row) -> int:
    """The passes that an order still gives, used or not."""
    if order["status"] != "paid" or order["disputed"]:
        return 0
    if not order["given_back"]:
        return int(order["passes"])
    kept = max(0, order["amount"] - order["given_back"])
    return int(order["passes"] * kept // order["amount"])


def balance(member_id: str) -> int:
    used = db.value("select count(*) from pass_days where member_id = ?", member_id)
    return int(sum(held(it) for it in orders(member_id)) - used)


def is_checked_in(member_id: str) -> bool:
    return db.row("select 1 from pass_days where member_id = ? and day = ?", member_id, clock.today()) is not None


def use(member_id: str) -> None:
    with locks.held(member_id):
        if is_checked_in(member_id):
            return
        if balance(member_id) < 1:
            raise PaymentNeeded("You have no day pass left.")
        db.insert_new("pass_days", member_id=member_id, day=clock.today())
