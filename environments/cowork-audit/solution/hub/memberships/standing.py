"""What our copy of a membership says, and what it lets the member do."""

from typing import Any

from hub import clock, db
from hub.memberships import plans

GRACE = 7 * clock.DAY
RUNNING = ("active", "trialing", "past_due")


def has_access(member_id: str) -> bool:
    membership = db.row("select * from memberships where member_id = ?", member_id)
    if membership is None or membership["status"] not in RUNNING:
        return False
    if membership["status"] == "past_due" and membership["overdue_since"]:
        return bool(clock.now() < membership["overdue_since"] + GRACE)
    return True


def view(member_id: str) -> dict[str, Any]:
    membership = db.row("select * from memberships where member_id = ?", member_id)
    shown = {
        "status": membership["status"] if membership else "none",
        "access": has_access(member_id),
        "plan": None,
        "amount": None,
        "period_end": None,
        "cancels": False,
        "next_plan": None,
    }
    if membership is None or membership["status"] not in RUNNING:
        return shown
    price, coming = plans.known(membership["price"]), plans.price(membership["next_price"])
    return shown | {
        "plan": price["plan"],
        "amount": price["amount"],
        "period_end": membership["period_end"],
        "cancels": bool(membership["cancels"]),
        "next_plan": coming["plan"] if coming else None,
    }
