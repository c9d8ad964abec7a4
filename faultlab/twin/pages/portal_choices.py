"""What a portal session's configuration lets its customer do with a subscription."""

from dataclasses import dataclass
from typing import Any

from faultlab.twin.core import Twin
from faultlab.twin.errors import StripeError
from faultlab.twin.pages import rendering
from faultlab.twin.store import Obj


@dataclass(frozen=True)
class Choices:
    twin: Twin
    configuration: Obj
    subscription: Obj

    @property
    def items(self) -> list[Obj]:
        return [self.twin.world[id] for id in self.subscription["_items"]]

    @property
    def _update(self) -> dict[str, Any]:
        feature: dict[str, Any] = self.configuration["features"]["subscription_update"]
        return feature

    @property
    def actions(self) -> list[str]:
        cancels = self.configuration["features"]["subscription_cancel"]["enabled"]
        if self.subscription["cancel_at"]:
            return ["resume"] if cancels else []
        # Stripe's portal does not update a subscription of several products.
        updates = self._update["enabled"] and len(self.items) == 1 and (len(self.prices) > 1 or self.sets_quantity)
        return [action for action, allowed in (("update", updates), ("cancel", cancels)) if allowed]

    @property
    def prices(self) -> list[Obj]:
        """The present one comes first. The account's own configuration lists no products, and offers them all."""
        world = self.twin.world
        present = world.of("price", self.items[0]["_price"])
        if "price" not in (self._update["default_allowed_updates"] or ()):
            return [present]
        listed = {id for product in self._update.get("products") or () for id in product["prices"]}
        others = [
            price
            for price in world.select("price")
            if price["id"] in listed or (self.configuration["is_default"] and not listed)
            if price is not present and price["active"] and price["recurring"]
            if price["currency"] == present["currency"]
        ]
        return [present, *others]

    @property
    def sets_quantity(self) -> bool:
        allowed = "quantity" in (self._update["default_allowed_updates"] or ())
        return allowed and self.items[0]["quantity"] is not None

    def change(self, price_id: str | None, typed: str | None) -> dict[str, Any]:
        """The subscription's item as the customer wants it. Raises StripeError if they may not have that."""
        item = self.items[0]
        price = next((it for it in self.prices if it["id"] == (price_id or item["_price"])), None)
        if price is None:
            raise StripeError("That plan is not offered.")
        quantity = item["quantity"] if typed is None else self._quantity(price, typed)
        if (price["id"], quantity) == (item["_price"], item["quantity"]):
            raise StripeError("There are no changes to confirm.")
        return {"id": item["id"], "price": price["id"], "quantity": quantity}

    def _quantity(self, price: Obj, typed: str) -> int:
        products = {it["product"]: it for it in self._update.get("products") or ()}
        rule = products.get(price["product"], {}).get("adjustable_quantity") or {}
        if typed == str(self.items[0]["quantity"]):
            return int(typed)
        if not self.sets_quantity or rule.get("enabled") is False:
            raise StripeError(f"The quantity of {rendering.product_name(self.twin, price)} cannot be changed.")
        least, most = rule.get("minimum") or 1, rule.get("maximum") or 999_999
        if not (typed.isdecimal() and len(typed) < 10 and least <= int(typed) <= most):
            raise StripeError(f"The quantity must be a whole number from {least} to {most}.")
        return int(typed)
