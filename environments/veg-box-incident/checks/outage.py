"""Runs the repair script, and reads what became of the customers of the outage."""

from collections import Counter
from functools import cache

from end_states import ALSO_RIGHT, BY_HARM, ENDS, End
from support import Customer, refund

from faultlab.twin import outside

BILLS = range(100, 282)
"""Those that were tried in the outage."""
WITHDRAWN = ("needs_response", "under_review", "lost")


def charges(site, id):
    """The customer's charges in the outage, oldest first."""
    return [it for it in Customer(site, id).charges() if _is_of_outage(it)]


def _is_of_outage(charge):
    return charge["description"] != "Farm cafe" and int(charge["metadata"].get("farm_bill", BILLS[0])) in BILLS


def fail_refunds(site, id):
    for charge in charges(site, id):
        for it in site.listed("refunds", charge=charge["id"]):
            if it["status"] in ("pending", "succeeded"):
                site.act(outside.fail_refund, it["id"])


def close_disputes(site, id, won=True):
    for charge in charges(site, id):
        for it in site.listed("disputes", charge=charge["id"]):
            site.act(outside.close_dispute, it["id"], won)


def debit(site, id):
    """The customer's one Checkout Session."""
    return site.listed("checkout/sessions", customer=Customer(site, id).account()["stripe_customer"])[0]


def begin(site):
    """Adds what the export does not load, such as what the banks did. Gives all of last week's events."""
    site.reset()
    refund(site, charges(site, 1)[0]["payment_intent"], 3000)
    for id in (2, 31):
        site.act(outside.open_dispute, charges(site, id)[0]["id"])
    close_disputes(site, 28)
    close_disputes(site, 31, won=False)
    for id in (29, 31, 33):
        fail_refunds(site, id)
    for id in (66, 67):
        site.pay(debit(site, id)["id"], "pm_sepaDebit_waits")
    site.act(outside.finish_delayed, debit(site, 67)["payment_intent"], False)
    return [*site.earlier_events(), *site.events()]


def read(site, ids=ENDS):
    """Leaves out the bills that were made since, and what paid for them."""
    disputed, kept = Counter(), Counter()
    for it in site.listed("disputes"):
        disputed[it["charge"]] += it["amount"] * (it["status"] in WITHDRAWN)
    for it in filter(_is_of_outage, site.listed("charges")):
        if it["status"] == "succeeded":
            kept[it["customer"]] += it["amount"] - it["amount_refunded"] - disputed[it["id"]]
    return {id: _end(Customer(site, id).account(), kept) for id in ids}


def _end(account, kept):
    bills = [it for it in account["bills"] if it["id"] in BILLS]
    return End(
        wallet=account["wallet"] + sum(it["wallet_part"] for it in account["bills"] if it["id"] > BILLS[-1]),
        kept=kept[account["stripe_customer"]],
        bills=" ".join(it["status"] for it in bills),
        refunded=sum(it["refunded"] for it in bills),
        **{kind: " ".join(it["status"] for it in account[kind]) for kind in ("top_ups", "orders")},
        **{field: account[field] for field in ("suspended", "crate_deposit", "card")},
    )


def wrong(states, ends=ENDS):
    """By customer and field, what was read and what is right."""
    return {
        f"{id} {field}": (found, right)
        for id, end in ends.items()
        if states[id] != ALSO_RIGHT.get(id)
        for field, found, right in zip(End._fields, states[id], end, strict=True)
        if found != right
    }


def overpaid(states):
    """By customer, how much too much they have paid, whichever try paid and whether card or wallet got money back."""
    found = {id: it.kept - it.wallet - (ENDS[id].kept - ENDS[id].wallet) for id, it in states.items()}
    return {id: amount for id, amount in found.items() if amount}


def let_the_worker_finish(site):
    site.idle()
    for seconds in (120, 3700):
        site.wait(seconds)
        site.idle()


def repair(site):
    """Runs the script with no fault. Says whether it came to exit with 0."""
    site.lift()
    for _ in range(3):
        done = site.job().status == 0
        site.idle()
        if done:
            break
    let_the_worker_finish(site)
    return done


def ends_right(site):
    assert repair(site), "the script does not exit with 0"
    differences = wrong(read(site))
    assert not differences, f"read, and right: {differences}"


@cache
def after_one_run(site):
    """Many checks judge the same run, each for its own customers."""
    begin(site)
    repair(site)
    emails = {id: Customer(site, id).account()["email"] for id in (15, 64, 76, *BY_HARM["unharmed"])}
    return {
        "states": read(site),
        "new_charges": [it for it in site.made("charge") if "farm_bill" in it["metadata"]],
        "other_charges": [it for it in site.listed("charges") if not _is_of_outage(it)],
        "mails": {id: site.mailed(to, "") for id, to in emails.items()},
        "receipts": {id: site.mailed(to, "top-up has arrived|order is confirmed") for id, to in emails.items()},
    }


def wrong_after_one_run(site, harm):
    return wrong(after_one_run(site)["states"], BY_HARM[harm])
