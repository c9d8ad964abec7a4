"""The account's ledger and its balance."""

from typing import Any

from faultlab.twin.fields import DAY
from faultlab.twin.lists import listable
from faultlab.twin.params import Params
from faultlab.twin.resource import Resource
from faultlab.twin.store import Obj
from faultlab.twin.world import World

RESOURCE = Resource("balance_transaction", indexed=("source",), parents=("source",), noun="balance transaction")
RESOURCE.retrievable("/v1/balance_transactions")
listable(RESOURCE, "/v1/balance_transactions", "currency source type")


def book(world: World, source: Obj, amount: int, type: str, category: str, fee: int = 0) -> str:
    currency = source["currency"]
    detail = {"amount": fee, "application": None, "currency": currency, "type": "stripe_fee"}
    fields = {
        "amount": amount,
        "available_on": (world.now // DAY + 7) * DAY,
        "balance_type": "payments",
        "created": world.now,
        "currency": currency,
        "description": source.get("description"),
        "exchange_rate": None,
        "fee": fee,
        "fee_details": [{**detail, "description": "Stripe processing fees"}] if fee else [],
        "net": amount - fee,
        "reporting_category": category,
        "source": source["id"],
        "status": "pending",
        "type": type,
    }
    transaction = world.add("balance_transaction", world.new_id("txn"), fields)
    _tally(world, "pending", currency, transaction["net"])
    world.schedule(transaction["available_on"], transaction, "mature")
    return str(transaction["id"])


@RESOURCE.action
def mature(world: World, transaction: Obj) -> None:
    world.set(transaction, status="available")
    _tally(world, "pending", transaction["currency"], -transaction["net"])
    _tally(world, "available", transaction["currency"], transaction["net"])


def _tally(world: World, status: str, currency: str, amount: int) -> None:
    totals = world.account["_balance"]
    world.set(world.account, _balance={**totals, (status, currency): totals.get((status, currency), 0) + amount})


@RESOURCE.route("GET /v1/balance")
def balance(world: World, params: Params) -> dict[str, Any]:
    totals = world.account["_balance"]
    currencies = sorted({"usd", *(currency for _, currency in totals)})
    funds = {
        status: [{"amount": totals.get((status, name), 0), "currency": name} for name in currencies]
        for status in ("available", "pending")
    }
    return {"object": "balance", "livemode": False, **funds}
