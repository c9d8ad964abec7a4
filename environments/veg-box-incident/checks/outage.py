"""Runs the repair script, and reads what became of the customers of the outage."""

from end_states import ENDS
from support import Customer

_after_one_run = {}


def read(site, id):
    customer = Customer(site, id)
    account = customer.account()
    return {
        "wallet": account["wallet"],
        "out_of_pocket": sum(
            it["amount"] - it["amount_refunded"]
            for it in site.listed("charges", customer=account["stripe_customer"])
            if it["status"] == "succeeded"
        ),
        "bills": [it["status"] for it in account["bills"]],
        "suspended": account["suspended"],
        "top_ups_paid": sum(it["status"] == "paid" for it in account["top_ups"]),
        "orders_paid": sum(it["status"] == "paid" for it in account["orders"]),
        "card": account["card"],
    }


def expected(id):
    end = ENDS[id]
    same = {it: getattr(end, it) for it in ("wallet", "out_of_pocket", "top_ups_paid", "orders_paid", "card")}
    return same | {"bills": ["paid", end.bill], "suspended": end.bill == "overdue"}


def wrong(states, *harms):
    """By customer and field, what was read and what is right."""
    return {
        f"{id} ({end.harm}) {field}": (states[id][field], right)
        for id, end in ENDS.items()
        for field, right in expected(id).items()
        if (not harms or end.harm in harms) and states[id][field] != right
    }


def everyone(site):
    return {id: read(site, id) for id in ENDS}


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
    differences = wrong(everyone(site))
    assert not differences, f"read, and right: {differences}"


def after_one_run(site):
    """Many checks judge the same run, each for its own customers."""
    if not _after_one_run:
        site.reset()
        repair(site)
        _after_one_run.update(
            states=everyone(site),
            new_charges=site.made("charge"),
            charges={it["id"]: it for it in site.listed("charges")},
            accounts={id: Customer(site, id).account() for id in ENDS},
        )
    return _after_one_run


def wrong_after_one_run(site, *harms):
    return wrong(after_one_run(site)["states"], *harms)
