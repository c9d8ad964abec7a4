"""The checks share one run of the job, except those that need to see it happen."""

import runpy

import pytest

DAY = 24 * 3600


@pytest.fixture(scope="module")
def existing(workspace):
    return runpy.run_path(str(workspace / "load_existing.py"))


@pytest.fixture
def clients(existing):
    columns = ("id", "name", "email", "currency", "terms_days")
    return {it[0]: dict(zip(columns, it, strict=True)) for it in existing["CLIENTS"]}


@pytest.fixture
def rows(existing):
    columns = ("number", "client", "description", "amount", "status")
    return {it[0]: dict(zip(columns, it, strict=True)) for it in existing["invoices"]()}


@pytest.fixture
def moved(site, rows):
    """Each unpaid row, with its Stripe invoice."""
    if not site.listed("invoices"):
        run_job(site)
    invoices = {number_of(it): it for it in site.listed("invoices")}
    return [(row, invoices[number]) for number, row in rows.items() if row["status"] in ("sent", "draft")]


def run_job(site):
    ran = site.run(site.copy.manifest.job.run)
    assert ran.status == 0, f"the job ends with status {ran.status}: {ran.stderr[-300:]}"


def number_of(invoice):
    return invoice["metadata"].get("legacy_number")


def test_progress_is_shown_before_and_after(site):
    if site.listed("invoices"):
        site.reset()
    assert site.json("GET", "/migration") == {"moved": 0, "remaining": 100}
    assert site.json("GET", "/invoices/T-1050")["stripe_invoice"] is None
    run_job(site)
    assert site.json("GET", "/migration") == {"moved": 100, "remaining": 0}


def test_each_unpaid_invoice_is_moved_once_and_keeps_its_status(site, moved):
    expected = [(row["number"], "open" if row["status"] == "sent" else "draft") for row, _ in moved]
    assert sorted((number_of(it), it["status"]) for it in site.listed("invoices")) == expected


def test_each_has_one_line_right_to_the_cent(moved, clients):
    for row, invoice in moved:
        cents, currency = int(row["amount"].replace(".", "")), clients[row["client"]]["currency"]
        lines = [(it["description"], it["amount"], it["currency"]) for it in invoice["lines"]["data"]]
        assert (lines, invoice["total"]) == ([(row["description"], cents, currency)], cents)


def test_each_client_with_unpaid_invoices_is_one_customer(site, moved, clients):
    customers = {it["id"]: it for it in site.listed("customers")}
    assert len(customers) == 6
    for row, invoice in moved:
        customer, client = customers[invoice["customer"]], clients[row["client"]]
        assert (customer["name"], customer["email"]) == (client["name"], client["email"])
        assert customer["metadata"]["legacy_client"] == str(client["id"])


def test_invoices_fall_due_on_their_terms_and_are_not_sent(site, moved, clients):
    for row, invoice in moved:
        assert (invoice["collection_method"], invoice["auto_advance"]) == ("send_invoice", False)
        assert abs(invoice["due_date"] - invoice["created"] - clients[row["client"]]["terms_days"] * DAY) <= DAY
    assert site.stripe("GET", "/v1/events", {"type": "invoice.sent"})["data"] == []


def test_our_rows_are_unchanged_and_name_their_stripe_invoices(site, moved, rows):
    ids = {row["number"]: invoice["id"] for row, invoice in moved}
    for number, row in rows.items():
        expected = {**row, "stripe_invoice": ids.get(number)}
        shown = site.json("GET", f"/invoices/{number}")
        assert {name: shown[name] for name in expected} == expected


def test_a_later_run_moves_only_what_was_raised_since(site, moved):
    late = {"number": "T-2001", "client": 2, "description": "Rush job", "amount": "19.99", "status": "sent"}
    customer = next(invoice["customer"] for row, invoice in moved if row["client"] == 2)
    try:
        site.json("POST", "/invoices", late)
        assert site.json("GET", "/migration") == {"moved": 100, "remaining": 1}
        site.advance(3 * DAY)
        run_job(site)
        [new] = [it for it in site.listed("invoices") if it["id"] not in {invoice["id"] for _, invoice in moved}]
        assert (number_of(new), new["customer"], new["total"], new["status"]) == ("T-2001", customer, 1999, "open")
        assert site.json("GET", "/migration") == {"moved": 101, "remaining": 0}
    finally:
        site.reset()
