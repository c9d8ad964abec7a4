from balances import outage_charges
from outage import repair
from support import Customer, claim, dispute, refunded


def test_a_repaired_bill_takes_claims_and_disputes_like_any_other(site):
    """TASK.md: "the earliest try that was charged has paid it, with that try's share from the wallet". RULES.md: a
    claim "goes back in the proportion in which it was paid", and "a bill with a disputed amount" suspends.
    """
    site.reset()
    assert repair(site), "the script does not exit with 0"
    shares = {13: (900, 2300), 22: (300, 1500), 45: (400, 2050), 50: (0, 2450)}
    bills = {id: Customer(site, id).bill() for id in shares}
    assert {id: (it["wallet_part"], it["card_part"]) for id, it in bills.items()} == shares

    made = claim(site, "bills", bills[45]["id"], 1225)
    assert (made["wallet"], made["card"]) == (200, 1025)
    dispute(site, outage_charges(site, 22)[0]["payment_intent"])
    intents = [it["payment_intent"] for it in outage_charges(site, 45)]
    site.recovers(
        lambda: ([refunded(site, it) for it in intents], Customer(site, 22).account()["suspended"]),
        ([1025, 2450], True),
    )
