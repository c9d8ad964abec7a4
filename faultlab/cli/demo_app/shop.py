"""A shop that sells 100 credits for 5 USD. It uses only the standard library, so that the demo installs nothing."""

import hashlib
import hmac
import json
import os
import sqlite3
import sys
import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import closing, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.parse import parse_qsl, urlencode, urlsplit
from urllib.request import Request, urlopen

CREDITS, CENTS = 100, 500
SCHEMA = """
create table users (id text primary key, email text not null unique);
create table credits (
    payment text not null,
    reason text not null,
    user text not null,
    amount integer not null,
    unique (payment, reason)
);
"""
# Or an older answer from Stripe could be written over a newer one.
one_at_a_time = threading.Lock()


@contextmanager
def transaction() -> Iterator[sqlite3.Connection]:
    with closing(sqlite3.connect(os.environ["DATABASE_PATH"])) as db, db:
        yield db


def stripe(path: str, form: dict[str, str] | None = None, key: str = "") -> Any:
    headers = {"Authorization": f"Bearer {os.environ['STRIPE_SECRET_KEY']}"} | ({"Idempotency-Key": key} if key else {})
    body = urlencode(form).encode() if form else None
    with urlopen(Request(f"{os.environ['STRIPE_API_BASE']}/v1/{path}", body, headers), timeout=3) as reply:
        return json.load(reply)


def sign_up(email: str) -> dict[str, str]:
    with transaction() as db:
        db.execute("insert or ignore into users values (?, ?)", [uuid.uuid4().hex, email])
        return {"id": db.execute("select id from users where email = ?", [email]).fetchone()[0]}


def balance(user: str) -> dict[str, int]:
    with transaction() as db:
        return {"credits": int(db.execute("select total(amount) from credits where user = ?", [user]).fetchone()[0])}


def start_checkout(user: str, reference: str) -> dict[str, str]:
    form = {
        "mode": "payment",
        "line_items[0][price]": os.environ["PACK_PRICE_ID"],
        "line_items[0][quantity]": "1",
        "metadata[shop_user]": user,
        "payment_intent_data[metadata][shop_user]": user,
        "success_url": f"{os.environ['PUBLIC_URL']}/thanks",
    }
    return {"url": stripe("checkout/sessions", form, key=f"{user}:{reference}")["url"]}


def record(payment: str, reason: str, user: str, amount: int) -> None:
    with transaction() as db:
        db.execute("insert or replace into credits values (?, ?, ?, ?)", [payment, reason, user, amount])


def receive(event: dict[str, Any]) -> None:
    subject = event["data"]["object"]
    if event["type"] in ("checkout.session.completed", "checkout.session.async_payment_succeeded"):
        if subject["payment_status"] == "paid" and (user := subject["metadata"].get("shop_user")):
            record(subject["payment_intent"], "bought", user, CREDITS)
    elif subject["object"] in ("refund", "dispute") and subject["payment_intent"]:
        take_back(subject["payment_intent"])


def take_back(payment: str) -> None:
    """Asks Stripe, since events come in any order."""
    with one_at_a_time:
        if user := stripe(f"payment_intents/{payment}")["metadata"].get("shop_user"):
            refunds, disputes = (stripe(f"{kind}?payment_intent={payment}")["data"] for kind in ("refunds", "disputes"))
            cents = sum(it["amount"] for it in refunds + disputes if it["status"] not in ("failed", "canceled", "won"))
            record(payment, "returned", user, -(CREDITS * cents // CENTS))


def is_signed(body: bytes, header: str) -> bool:
    parts = [part.partition("=")[::2] for part in header.split(",")]
    at = dict(parts).get("t", "")
    if not at.isdecimal() or abs(time.time() - int(at)) > 300:
        return False
    wanted = hmac.new(os.environ["STRIPE_WEBHOOK_SECRET"].encode(), f"{at}.".encode() + body, hashlib.sha256)
    return any(name == "v1" and hmac.compare_digest(value, wanted.hexdigest()) for name, value in parts)


class Handler(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        url = urlsplit(self.path)
        self.reply(200, balance(dict(parse_qsl(url.query))["user"]) if url.path == "/credits" else {})

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers["Content-Length"]))
        try:
            if self.path == "/users":
                self.reply(200, sign_up(**json.loads(body)))
            elif self.path == "/checkout":
                self.reply(200, start_checkout(**json.loads(body)))
            elif is_signed(body, self.headers.get("Stripe-Signature", "")):
                receive(json.loads(body))
                self.reply(200, {})
            else:
                self.reply(400, {"error": "not signed by Stripe"})
        except (OSError, sqlite3.Error) as error:
            self.reply(503, {"error": str(error)})

    def reply(self, status: int, value: object) -> None:
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(value).encode())


if __name__ == "__main__":
    if sys.argv[1:] == ["setup"]:
        with transaction() as connection:
            connection.executescript(SCHEMA)
    else:
        ThreadingHTTPServer.request_queue_size = 128
        ThreadingHTTPServer(("127.0.0.1", int(os.environ["PORT"])), Handler).serve_forever()
