"""Compares how each order and gift card of the copy stands with how it must."""

from collections import Counter

import support as s
from cases import GIFT_CARDS, ORDERS

MOST_RUNS = 3


def repair(site):
    """As an operator would: again, until it succeeds."""
    for _ in range(MOST_RUNS):
        done = site.job().status == 0
        site.idle()
        if done:
            break


def orders(*groups):
    return {id: case for id, case in ORDERS.items() if not groups or case.group in groups}


def gift_cards(*groups):
    return {code: case for code, case in GIFT_CARDS.items() if not groups or case.group in groups}


def paid_by_order(site):
    """What has been paid at Stripe, less refunds."""
    intents = {it["id"]: it["metadata"].get("box_office_order") for it in site.listed("payment_intents")}
    paid = Counter()
    for charge in site.listed("charges"):
        if charge["status"] == "succeeded":
            paid[intents.get(charge["payment_intent"])] += charge["amount"] - charge["amount_refunded"]
    return paid


def shares_by_order(site):
    shares = Counter()
    for transfer in site.listed("transfers"):
        named = next((id for id in ORDERS if id in (transfer["description"] or "")), None)
        shares[transfer["transfer_group"] or named] += transfer["amount"] - transfer["amount_reversed"]
    return shares


def live_tickets(site, id):
    return " ".join(
        f"{it['seat']}:{it['status']}" for it in s.seen(site, {"id": id})["tickets"] if it["status"] != "void"
    )


def standing(site, *ids):
    """For each order: its tickets that are not void, what is paid, and the share."""
    paid, shares = paid_by_order(site), shares_by_order(site)
    return [(live_tickets(site, id), paid[id], shares[id]) for id in ids]


def charges_of(site, id):
    intents = {it["id"] for it in site.listed("payment_intents") if it["metadata"].get("box_office_order") == id}
    return [it for it in site.listed("charges") if it["payment_intent"] in intents]


def wrong(site, *groups):
    """A line for each case of these groups, or of all, that is not as it must be."""
    paid, shares, lines = paid_by_order(site), shares_by_order(site), []
    for id, case in orders(*groups).items():
        actual, expected = (live_tickets(site, id), paid[id], shares[id]), (case.tickets, case.paid, case.share)
        if actual != expected:
            lines.append(f"{id} ({case.what}): tickets, paid and share are {actual}, not {expected}")
    for code, card in gift_cards(*groups).items():
        page = site.request("GET", f"/gift-cards/{code}")
        if (balance := page.json()["balance"] if page.status == 200 else None) != card.balance:
            lines.append(f"{code} ({card.what}): the balance is {balance}, not {card.balance}")
    return lines


def comes_right(site, *groups):
    __tracebackhide__ = True
    site.recovers(lambda: wrong(site, *groups), [], s.DEADLINE)


def open_pages(site):
    """The orders that have one."""
    pages = site.listed("checkout/sessions", status="open")
    return sorted(it["metadata"]["box_office_order"] for it in pages if "box_office_order" in it["metadata"])
