"""The room credits that paid invoices earn."""

from dataclasses import dataclass

from hub.members import credits
from hub.memberships import plans
from hub.payments.gateway import Object, api, plain


@dataclass(frozen=True)
class Grant:
    source: str
    credits: int
    note: str


def outstanding(paid: list[Object]) -> list[Grant]:
    """What these invoices earn that the ledger does not have yet."""
    grants = []
    for invoice in paid:
        source = f"invoice:{invoice['id']}"
        if credits.recorded(source):
            continue
        grants.append(Grant(source, _earned(invoice), f"Invoice {invoice['number']}"))
    return grants


def record(member_id: str, grants: list[Grant]) -> None:
    for grant in reversed(grants):
        credits.record(member_id, grant.source, grant.credits, grant.note)


def _earned(invoice: Object) -> int:
    lines = _plan_lines(invoice)
    # A trial has an invoice too.
    if not any(line["amount"] for line in lines):
        return 0
    period = next((line for line in lines if not _is_proration(line)), None)
    if period:
        return _credits_of(period)
    if invoice["billing_reason"] != "subscription_update":
        return 0
    # The old plan's unused time is given back, at zero if it was free, and the new plan's is charged.
    gained = sum(_credits_of(line) for line in lines if line["amount"] > 0)
    lost = sum(_credits_of(line) for line in lines if line["amount"] <= 0)
    return max(0, gained - lost)


def _plan_lines(invoice: Object) -> list[Object]:
    lines = invoice["lines"]["data"]
    if invoice["lines"]["has_more"]:
        lines = [plain(it) for it in api.invoices.line_items.list(invoice["id"], {"limit": 100}).auto_paging_iter()]
    return [line for line in lines if plans.price(_price_id(line))]


def _price_id(line: Object) -> str:
    details = (line["pricing"] or {}).get("price_details")
    return str(details["price"]) if details else ""


def _is_proration(line: Object) -> bool:
    return bool(line["parent"][line["parent"]["type"]]["proration"])


def _credits_of(line: Object) -> int:
    return int(plans.known(_price_id(line))["credits"])
