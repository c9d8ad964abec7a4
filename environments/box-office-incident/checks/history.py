"""The repair, and life before and after it. It is played once, and most checks read their part of the outcome."""

from contextlib import suppress

import later
import outage
import support as s
from cases import BEFORE, CONFIRMED, NO_PAGE_YET, ORDERS, PENDING_GIFT_CARD, STILL_PAYING

from faultlab.twin import outside

_outcomes = {}


def happen(site, id, act):
    """What a wrong repair has made impossible is passed over, and shows in the order's end."""
    charges = site.listed("charges", transfer_group=id)[::-1]
    refunds = [it for charge in charges for it in reversed(site.listed("refunds", charge=charge["id"]))]
    match act.split():
        case ["return", *numbers]:
            site.request("POST", f"/staff/orders/{id}/refunds", {"tickets": list(map(int, numbers))}, headers=s.STAFF)
        # A service that has given the duplicate back by itself leaves support nothing to do.
        case ["support", "refunds"] if not refunds:
            site.stripe("POST", "/v1/refunds", {"charge": s.seen(site, {"id": id})["charge"]})
        case ["first", "refund", "fails"]:
            site.act(outside.fail_refund, refunds[0]["id"])
        case ["refunds", "fail"]:
            for refund in refunds:
                site.act(outside.fail_refund, refund["id"])
        case ["debit", end]:
            for charge in (it for it in charges if it["status"] == "pending"):
                site.act(outside.finish_delayed, charge["payment_intent"], end == "clears")
        case ["first", "dispute", "is", end]:
            dispute = next(it for charge in charges for it in site.listed("disputes", charge=charge["id"]))
            site.act(outside.close_dispute, dispute["id"], end == "won")
        case ["payment", "is", "disputed"]:
            for charge in (it for it in charges if not it["refunded"]):
                site.act(outside.open_dispute, charge["id"])


def before_the_script(site):
    site.idle()
    for id, act in BEFORE.items():
        happen(site, id, act)
    site.idle()


def wrong_mail(site, cases, subject):
    counts = {id: site.mailed(ORDERS[id].email, f"^{subject}") for id in cases}
    return [(cases[id].group, f'{id}: {n} mails "{subject}", not 1') for id, n in counts.items() if n != 1]


def in_group(cases, group):
    return {id: case for id, case in cases.items() if case.group == group}


def wrong_after_repair(site):
    pages = set(outage.open_pages(site)) - {STILL_PAYING, NO_PAGE_YET, PENDING_GIFT_CARD}
    return [
        *outage.wrong(site),
        *wrong_mail(site, {id: ORDERS[id] for id in CONFIRMED}, "Your tickets for"),
        *wrong_mail(site, in_group(ORDERS, "failed_refunds"), "Credit for order"),
        *[("pages", f"{id} has an open page") for id in sorted(pages)],
    ]


def wrong_afterwards(site):
    cleared = {id: case for id, case in later.ORDERS.items() if ORDERS[id].tickets == "clearing" and case.tickets}
    credited = in_group(ORDERS, "failed_refunds") | in_group(later.ORDERS, "later_refunds")
    return [
        *outage.wrong(site, afterwards=True),
        *wrong_mail(site, {id: ORDERS[id] for id in CONFIRMED} | cleared, "Your tickets for"),
        *wrong_mail(site, credited, "Credit for order"),
    ]


def by_the_deadline(site, read):
    """What is still wrong then."""
    readings = []

    def count():
        readings.append(read(site))
        return len(readings[-1])

    with suppress(AssertionError):
        site.recovers(count, 0, s.DEADLINE)
    return readings[-1] if readings else read(site)


def play(site):
    before_the_script(site)
    done = outage.repair(site)
    repaired = by_the_deadline(site, wrong_after_repair)

    for id, case in later.ORDERS.items():
        if case.act:
            happen(site, id, case.act)
    s.staff(site, "POST", f"/shows/{later.CANCELLED_SHOW}/cancel")
    if not done:
        outage.repair(site)
    lived = by_the_deadline(site, wrong_afterwards)

    site.send(*site.earlier_events())
    site.idle()
    site.wait(25 * s.HOUR)
    outage.repair(site)
    site.catch_up(1)
    return {"repaired": repaired, "lived": lived, "repeated": wrong_afterwards(site)}


def is_right(site, stage, *groups):
    """At that stage, in these groups or in all."""
    __tracebackhide__ = True
    if not _outcomes:
        _outcomes.update(play(site))
    lines = [line for group, line in _outcomes[stage] if not groups or group in groups]
    assert not lines, "\n".join(lines)
