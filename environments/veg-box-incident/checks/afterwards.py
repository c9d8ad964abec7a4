"""One story of the day after the repair, which several checks judge.

TASK.md: "These points go on holding after the script, as the rules do: within a day of whatever happens next".
"""

from functools import cache
from uuid import uuid4

from end_states import ENDS
from outage import begin, charges, close_disputes, debit, fail_refunds, let_the_worker_finish, read, repair, wrong
from support import ask, refund

from faultlab.twin import outside

CLAIMS = [(20, 1800, 200), (22, 3200, 200), (23, 1000, 200), (34, 100, 409), (37, 1751, 409), (37, 1750, 200)]
CLAIMS += [(36, 1800, 200), (38, 900, 200)]
"""Each customer, amount and answer."""

CHANGES = {
    "claims": {
        20: {"kept": 0, "refunded": 1800},  # The script's refund uses up nothing of what may be claimed.
        22: {"wallet": 2000, "kept": 2000, "refunded": 3200},  # Nor does support's, but the card has only 1200 left.
        23: {"wallet": 1000},  # The card has nothing left.
        34: {},  # The whole price has come back beyond the extra charge.
        36: {"wallet": 2600},  # The wallet paid, so none of it goes to the card that had the extra charge.
        37: {"wallet": 2450},  # 700 has come back beyond the extra charge, which leaves 1750.
        38: {"wallet": 150, "kept": 750, "refunded": 750},  # In the shares of the try that paid.
    },
    "failed_refunds": {
        11: {"wallet": 2450, "kept": 4900},  # The script's refund goes to the wallet.
        12: {"wallet": 1450, "kept": 3900},  # So does this one. Support's 1000 is owed again, to the card.
        17: {"wallet": 3200, "kept": 6400},  # Only the 2000 that was refunded.
        53: {"refunded": 0},  # Support's refund no longer gives back the extra charge, so that is refunded.
        58: {"wallet": 3800, "kept": 1200},  # Nothing is beyond the extra any more, so the credit is whole.
    },
    "disputes": {
        24: {},  # Won, so the extra charge is refunded.
        26: {"suspended": False},  # The same, where the dispute was on the paying charge.
        42: {"suspended": False},  # The same, for the second of two extras.
        59: {"suspended": False},  # The same, and the holiday's credit stays whole.
        39: {"kept": 0, "suspended": True},  # The charge that turned out to have paid is disputed.
    },
    "credits": {
        51: {"wallet": 1750, "kept": 1300, "refunded": 700},  # Support's refund comes off the holiday's credit.
        52: {"wallet": 1300, "kept": 1300, "refunded": 500},  # So does this, as the extra charge is back already.
        66: {"wallet": 5000, "kept": 6800, "top_ups": "paid"},  # The debit clears.
        72: {"crate_deposit": 800},  # The next bill has a new deposit.
    },
}


@cache
def story(site):
    old_events = begin(site)
    if not repair(site):
        return None
    seen = {"first": read(site)}
    site.send(*old_events)
    site.run(site.copy.manifest.app.reconcile)
    seen["runs_again"] = repair(site)
    seen["second"] = read(site)
    seen["claims"] = [(id, amount, _claim(site, id, amount)) for id, amount, _ in CLAIMS]
    site.idle()
    _stripe_moves(site)
    # RULES.md: "even if nothing that Stripe sent meanwhile ever reaches us".
    site.events()
    site.run(site.copy.manifest.app.reconcile)
    site.catch_up()
    let_the_worker_finish(site)
    seen["next_day"] = read(site)
    seen["runs_later"] = repair(site)
    seen["last"] = read(site)
    return seen


def _claim(site, id, amount):
    return ask(site, "POST", f"/staff/bills/{200 + id}/claims", {"amount": amount, "reference": uuid4().hex}).status


def _stripe_moves(site):
    for id in CHANGES["failed_refunds"]:
        fail_refunds(site, id)
    for id in (24, 26, 42, 59):
        close_disputes(site, id)
    site.act(outside.open_dispute, charges(site, 39)[0]["id"])
    for id, amount in ((51, 700), (52, 500)):
        # A wrong repair may have left nothing to refund.
        if not (charge := charges(site, id)[-1])["amount_refunded"]:
            refund(site, charge["payment_intent"], amount)
    site.act(outside.finish_delayed, debit(site, 66)["payment_intent"], True)


def seen(site):
    found = story(site)
    assert found, "the script does not exit with 0"
    return found


def wrong_next_day(site, kind):
    return wrong(seen(site)["next_day"], {id: ENDS[id]._replace(**it) for id, it in CHANGES[kind].items()})
