"""Plans and their prices. A plan has one price on sale, and members may still be on its older ones."""

from hub import db
from hub.db import Row
from hub.errors import Refused

_PRICES = "select prices.*, plans.name, plans.rank from prices join plans on plans.id = prices.plan"


def price(price_id: str | None) -> Row | None:
    """None for a price that is not a membership's."""
    return db.row(f"{_PRICES} where prices.id = ?", price_id)


def known(price_id: str) -> Row:
    return db.one("price", f"{_PRICES} where prices.id = ?", price_id)


def on_sale() -> list[Row]:
    return db.rows(f"{_PRICES} where on_sale order by rank")


def offer(plan: str) -> Row:
    found = db.row(f"{_PRICES} where on_sale and plan = ?", plan)
    if found is None:
        raise Refused("There is no such plan.")
    return found
