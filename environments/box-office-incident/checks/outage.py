"""Compares how each order and gift card of the copy stands with how it must."""

import re
from collections import Counter

import later
import support as s
from cases import GIFT_CARDS, ORDERS, SENT_TOGETHER

MOST_RUNS = 3
RIVERSIDE, RIVERSIDE_SHOWS = "acct_1Riverside3Hd7mV9c", (2, 3, 5, 7)


def repair(site):
    """As an operator would: again, until it succeeds. Says whether it did."""
    for _ in range(MOST_RUNS):
        done = site.job().status == 0
        site.idle()
        if done:
            break
    return done


def order_of(thing):
    """The order in whose group a charge or a transfer is."""
    return thing["transfer_group"] and thing["transfer_group"].removeprefix("order_")


def paid_by_order(site):
    """What has been paid at Stripe, less refunds."""
    paid = Counter()
    for charge in site.listed("charges"):
        if charge["status"] == "succeeded":
            paid[order_of(charge)] += charge["amount"] - charge["amount_refunded"]
    return paid


def shares_by_order(site):
    """By order and account."""
    shares = Counter()
    for transfer in site.listed("transfers"):
        named = re.search(r"BO-\w+", transfer["description"] or "")
        id = order_of(transfer)
        if named and id not in ORDERS:
            id = named[0]
        shares[id, transfer["destination"]] += transfer["amount"] - transfer["amount_reversed"]
    return shares


def tickets_of(order, on_sale):
    if order["status"] == "clearing":
        words, seats = ["clearing"], order["seats"]
    else:
        live = [it for it in order["tickets"] if it["status"] != "void"]
        words = [f"{it['seat']}:{it['status']}{':given' * it['given_away']}" for it in live]
        seats = [it["seat"] for it in live]
    return " ".join(words + [f"({it} is on sale)" for it in seats if it in on_sale])


def wrong(site, *groups, afterwards=False):
    """The group and a line for each case of these groups, or of all, that is not as it must be."""
    orders = ORDERS | (later.ORDERS if afterwards else {})
    cards = GIFT_CARDS | (later.GIFT_CARDS if afterwards else {})
    paid, shares, on_sale, found = paid_by_order(site), shares_by_order(site), {}, []
    for id, case in orders.items():
        if groups and case.group not in groups:
            continue
        order = s.seen(site, {"id": id})
        if (show := order["show"]) not in on_sale:
            on_sale[show] = {it["label"] for it in site.json("GET", f"/shows/{show}/seats")["seats"] if it["free"]}
        own, other = (RIVERSIDE, s.LANTERN) if show in RIVERSIDE_SHOWS else (s.LANTERN, RIVERSIDE)
        pool = SENT_TOGETHER if id in SENT_TOGETHER else [id]
        actual = (tickets_of(order, on_sale[show]), paid[id], sum(shares[it, own] for it in pool))
        expected = (case.tickets, case.paid, sum(orders[it].share for it in pool))
        if actual != expected:
            found.append((case.group, f"{id} ({case.why}): tickets, paid and share are {actual}, not {expected}"))
        if shares[id, other]:
            found.append((case.group, f"{id} ({case.why}): the wrong organiser holds {shares[id, other]}"))
    for code, card in cards.items():
        if groups and card.group not in groups:
            continue
        page = site.request("GET", f"/gift-cards/{code}")
        if (balance := page.json()["balance"] if page.status == 200 else None) != card.balance:
            found.append((card.group, f"{code} ({card.why}): the balance is {balance}, not {card.balance}"))
    return found


def open_pages(site):
    """The order or gift card of each."""
    owners = [it["metadata"] for it in site.listed("checkout/sessions", status="open")]
    return [id for it in owners if (id := it.get("box_office_order") or it.get("box_office_gift_card"))]
