from decimal import Decimal

import pytest

from faultlab.twin import outside


@pytest.fixture
def customer(site):
    return site.stripe("POST", "/v1/customers")["id"]


def pay(site, customer, amount, currency="usd", card="pm_card_visa", **more):
    """The charge's id."""
    order = {"amount": amount, "currency": currency, **({"customer": customer} if customer else {}), **more}
    site.pay(site.stripe("POST", "/v1/payment_intents", order)["id"], card)
    return site.made("charge")[-1]["id"]


def refund(site, charge, amount):
    return site.stripe("POST", "/v1/refunds", {"charge": charge, "amount": amount})["id"]


def number(text):
    assert isinstance(text, str), f"an amount must be a decimal string, not {text!r}"
    return f"{Decimal(text).normalize() + 0:f}"


def balances(site, customer):
    """Each as "currency paid refunded disputed net"."""
    found = site.json("GET", f"/customers/{customer}/balances")["balances"]
    columns = ("paid", "refunded", "disputed", "net")
    return [" ".join([it["currency"], *(number(it[column]) for column in columns)]) for it in found]


def entries(site, charge):
    found = site.json("GET", f"/payments/{charge}/entries")["entries"]
    return [(it["kind"], it["source"], f"{number(it['amount'])} {it['currency']}") for it in found]


def reconcile(site):
    ran = site.run(site.copy.manifest.app.reconcile)
    assert ran.status == 0, ran.stderr[-300:]


def test_payments_add_up_by_currency_in_major_units(site, customer):
    assert balances(site, customer) == []
    for amount, currency in [(1250, "usd"), (1800, "jpy"), (1999, "eur"), (705, "usd")]:
        pay(site, customer, amount, currency)
    expected = ["eur 19.99 0 0 19.99", "jpy 1800 0 0 1800", "usd 19.55 0 0 19.55"]
    site.settles(lambda: balances(site, customer), expected)


def test_only_captured_money_is_booked(site, customer):
    declined = pay(site, customer, 900, card="pm_card_chargeDeclined")
    held = pay(site, customer, 5000, capture_method="manual")
    pay(site, customer, 100)
    site.settles(lambda: balances(site, customer), ["usd 1 0 0 1"])
    intent = site.stripe("GET", f"/v1/charges/{held}")["payment_intent"]
    site.stripe("POST", f"/v1/payment_intents/{intent}/capture", {"amount_to_capture": 3000})
    site.settles(lambda: balances(site, customer), ["usd 31 0 0 31"])
    assert entries(site, declined) == []


def test_a_guests_payment_is_booked(site):
    charge = pay(site, None, 2200, "gbp")
    site.settles(lambda: entries(site, charge), [("payment", charge, "22 gbp")])


def test_each_partial_refund_is_an_entry(site, customer):
    charge = pay(site, customer, 6000, "jpy")
    first, second = refund(site, charge, 500), refund(site, charge, 500)
    expected = [("payment", charge, "6000 jpy"), ("refund", first, "-500 jpy"), ("refund", second, "-500 jpy")]
    site.settles(lambda: sorted(entries(site, charge)), sorted(expected))
    assert balances(site, customer) == ["jpy 6000 1000 0 5000"]


def test_a_failed_refund_is_reversed_by_a_further_entry(site, customer):
    charge = pay(site, customer, 4000)
    site.settles(lambda: entries(site, charge), [("payment", charge, "40 usd")])
    failing = refund(site, charge, 825)
    before = [("payment", charge, "40 usd"), ("refund", failing, "-8.25 usd")]
    site.settles(lambda: entries(site, charge), before)
    site.act(outside.fail_refund, failing)
    site.settles(lambda: entries(site, charge), [*before, ("refund_reversal", failing, "8.25 usd")])
    assert balances(site, customer) == ["usd 40 0 0 40"]


def test_a_won_dispute_is_reversed_and_a_lost_one_stays(site, customer):
    charges = [pay(site, customer, 3000, "eur"), pay(site, customer, 1150, "eur")]
    won, lost = (site.act(outside.open_dispute, charge) for charge in charges)
    site.settles(lambda: balances(site, customer), ["eur 41.5 0 41.5 0"])
    before = entries(site, charges[0])
    assert ("dispute", won, "-30 eur") in before
    site.act(outside.close_dispute, lost, False)
    site.act(outside.close_dispute, won, True)
    site.settles(lambda: balances(site, customer), ["eur 41.5 0 11.5 30"])
    assert entries(site, charges[0]) == [*before, ("dispute_reversal", won, "30 eur")]


def test_the_repair_job_books_what_stripe_has(site, customer):
    refund(site, pay(site, customer, 4000), 1000)
    site.act(outside.open_dispute, pay(site, customer, 2500, "jpy"))
    reconcile(site)
    assert balances(site, customer) == ["jpy 2500 0 2500 0", "usd 40 10 0 30"]


def test_the_archive_counts_and_outlives_the_repair_job(site, customer):
    pay(site, customer, 700)
    site.settles(lambda: balances(site, customer), ["usd 7 0 0 7"])
    reconcile(site)
    assert balances(site, customer) == ["usd 7 0 0 7"]
    assert balances(site, "cus_old_choir") == ["usd 215.34 8.2 0 207.14"]
    assert balances(site, "cus_old_quartet") == ["usd 96.1 64.1 0 32"]
    archived = site.json("GET", "/archive/cus_old_school")["payments"]
    assert [it["dollars"] for it in archived] == ["480.00", "1150.5"]
