"""Replays a recorded conversation with Stripe against the twin, and lists the differences.

Run it as a module for the tally: FAULTLAB_RECORDINGS=FOLDER python -m tests.twin.recordings
"""

import json
import os
import re
import sys
from pathlib import Path
from urllib.parse import unquote_plus

from faultlab.twin.core import Twin
from faultlab.twin.wire import Request

ID = re.compile(r"\b[a-z]+(?:_test)?_[A-Za-z0-9]{14,}\b")
# These must be present, and null or not as recorded, but their values are random or the account's own.
OWN_VALUES = {
    *("account_name", "calculated_statement_descriptor", "display_name", "invoice_prefix", "number"),
    *("authorization_code", "client_secret", "fingerprint", "network_transaction_id", "risk_score"),
    *("exp_month", "exp_year", "message", "times_redeemed"),
    *("certificate", "merchant", "root_certificate_authorities", "server_transaction_id"),
}
LABELS = ("nickname", "tax_behavior")
HELD = {
    id: {"unit_amount": amount, "currency": "usd", "product": "held", "recurring": {"interval": interval}}
    for id, amount, interval in (
        ("default", 1000, "month"),
        ("small-monthly", 2500, "month"),
        ("small-annual", 25000, "year"),
    )
}
# The recorder's clock and Stripe's differ by a few seconds.
SECONDS_APART = 15


def folder():
    name = os.environ.get("FAULTLAB_RECORDINGS")
    return Path(name) if name else None


def tally(folder):
    return {path.stem: replay(path) for path in sorted(folder.glob("*.jsonl"))}


def replay(path):
    exchanges = [json.loads(line) for line in path.read_text().splitlines()]
    twin = Twin(now=exchanges[0]["at"], seed=path.stem)
    ids = seed(twin, exchanges)
    differences = []
    for number, exchange in enumerate(exchanges, 1):
        twin.advance_to(exchange["at"])
        target, body = (ID.sub(lambda id: ids.get(id[0], id[0]), exchange[part] or "") for part in ("path", "body"))
        route, _, query = target.partition("?")
        headers = {"authorization": "Bearer sk_test_x", "stripe-version": exchange["api_version"]}
        reply = twin.handle(Request(exchange["method"], route, query, body, headers))
        if reply.status != exchange["status"]:
            reason = reply.body.get("error", {}).get("message")
            found = [f"status {reply.status}, recorded {exchange['status']}: {reason}"]
        else:
            found = compare(exchange["reply"], reply.body, ids, "")
        differences += [f"{number}. {reply.route}: {difference}" for difference in found]
    return differences + [f"gap: {gap.what}" for gap in twin.gaps]


def walk(value):
    if isinstance(value, dict):
        yield value
    for item in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from walk(item)


def seed(twin, exchanges):
    """Make the prices and coupons that the account already held, from what the replies show of them."""
    asked = " ".join(unquote_plus(exchange["body"] or "") for exchange in exchanges)
    shown = [found for exchange in exchanges for found in walk(exchange["reply"])]
    prices = {}
    for found in shown:
        if found.get("type") == "price_details" and found["unit_amount_decimal"]:
            amount = {"unit_amount": int(found["unit_amount_decimal"]), "currency": "usd"}
            prices[found["price_details"]["price"]] = {**amount, "product": found["price_details"]["product"]}
    prices |= {found["id"]: found for found in shown if found.get("object") == "price"}
    ids = {}
    for id, price in (HELD | prices).items():
        if f"={id}" in asked:
            ids[id] = seed_price(twin, id, price)
    for coupon in {found["id"]: found for found in shown if found.get("object") == "coupon"}.values():
        names = ("id", "name", "amount_off", "percent_off", "currency", "duration", "duration_in_months")
        twin.call("POST", "/v1/coupons", {name: coupon[name] for name in names if coupon[name] is not None})
    return ids


def seed_price(twin, id, price):
    if twin.get(price["product"]) is None:
        twin.call("POST", "/v1/products", {"id": price["product"], "name": "Product"})
    common = {"product": price["product"], "currency": price["currency"]}
    if price.get("recurring"):
        terms = {"id": id, "amount": price["unit_amount"], "interval": price["recurring"]["interval"]}
        made = twin.call("POST", "/v1/plans", common | terms)
    else:
        made = twin.call("POST", "/v1/prices", {**common, "unit_amount": price["unit_amount"]})
    twin.call("POST", f"/v1/prices/{made['id']}", {name: price[name] for name in LABELS if name in price})
    return made["id"]


def compare(recorded, ours, ids, at, kind=None):
    """Keys at every depth, and every value but times, URLs and what is the account's own."""
    if isinstance(recorded, dict) and isinstance(ours, dict):
        kind = recorded.get("object", kind)
        found = [f"{at}{key} is missing" for key in recorded.keys() - ours.keys()]
        found += [f"{at}{key} is extra" for key in ours.keys() - recorded.keys()]
        for key in (key for key in recorded if key in ours):
            both_set = recorded[key] is not None and ours[key] is not None
            # A line's description holds its product's name, which no reply shows.
            named = (kind, key) == ("line_item", "description")
            older = key == "created" and kind in ("price", "plan", "coupon")
            if not (both_set and (key in OWN_VALUES or named or older)):
                found += compare(recorded[key], ours[key], ids, f"{at}{key}.", kind)
        return found
    if isinstance(recorded, list) and isinstance(ours, list) and len(recorded) == len(ours):
        pairs = enumerate(zip(recorded, ours, strict=True))
        return [found for index, pair in pairs for found in compare(*pair, ids, f"{at}{index}.", kind)]
    return [] if same(recorded, ours, ids, at) else [f"{at[:-1]} is {ours!r}, recorded {recorded!r}"]


def same(recorded, ours, ids, at):
    if isinstance(recorded, str) and isinstance(ours, str):
        if ID.fullmatch(recorded):
            return ids.setdefault(recorded, ours) == ours and recorded.split("_")[0] == ours.split("_")[0]
        if recorded.startswith("https://"):
            return ours.startswith("http")
        return ID.sub("", recorded) == ID.sub("", ours)
    if type(recorded) is type(ours) is int and recorded > 10**9:
        # The day on which funds become available depends on the account's payout schedule.
        return abs(recorded - ours) <= SECONDS_APART or at.endswith("available_on.")
    return recorded == ours and isinstance(recorded, bool) == isinstance(ours, bool)


if __name__ == "__main__":
    results = tally(folder()) if folder() else {}
    if not results:
        sys.exit("Set FAULTLAB_RECORDINGS to a folder of recorded conversations (*.jsonl).")
    for name, differences in results.items():
        if differences:
            print(f"{name}: {len(differences)} differences", *differences[:5], sep="\n  ")
    print(f"{sum(not found for found in results.values())} of {len(results)} conversations match")
