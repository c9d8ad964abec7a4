"""A correct shop that writes down all that reaches it, so that tests can see a fault from the app's side.

It uses the standard library alone, to start fast. QUIRK switches on one misbehaviour.
"""

import hashlib
import hmac
import http.client
import json
import os
import smtplib
import sqlite3
import sys
import threading
import time
from contextlib import closing
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlencode, urlsplit

QUIRK = os.environ.get("QUIRK", "")
DATABASE = os.environ["DATABASE_URL"]
inside = []
unrecorded = {}
newest, replaced = {}, set()


def note(what, **details):
    with open(os.environ["DIARY"], "a") as diary:
        diary.write(json.dumps({"what": what, "pid": os.getpid(), **details}) + "\n")


def sql(statement, *values):
    if DATABASE.startswith("sqlite"):
        connection = sqlite3.connect(DATABASE.removeprefix("sqlite:///"))
    else:
        import psycopg

        connection, statement = psycopg.connect(DATABASE), statement.replace("?", "%s")
    with closing(connection):
        try:
            cursor = connection.execute(statement, values)
            rows = cursor.fetchall() if cursor.description else None
            connection.commit()
        except Exception as error:
            note("database error", text=str(error))
            raise
    if rows is None:
        note("wrote", rows=cursor.rowcount)
    return rows


def stripe(method, path, params=None, key=None):
    """Three attempts with one key, as the SDKs make."""
    headers = {
        "Authorization": f"Bearer {os.environ['STRIPE_SECRET_KEY']}",
        **({"Idempotency-Key": key} if key else {}),
    }
    for _ in range(3):
        began = time.monotonic()
        with closing(http.client.HTTPConnection(urlsplit(os.environ["STRIPE_URL"]).netloc, timeout=2)) as wire:
            try:
                wire.request(method, path, urlencode(params or {}), headers)
                reply = wire.getresponse()
                body = json.loads(reply.read())
            except (OSError, http.client.HTTPException) as error:
                note("call", path=path, status=None, error=type(error).__name__)
                continue
        seen = {"code": body.get("error", {}).get("code"), "replayed": "Idempotent-Replayed" in reply.headers}
        note("call", path=path, status=reply.status, body=body, seconds=time.monotonic() - began, **seen)
        if reply.status == 200:
            return body
    raise ConnectionError(path)


def buy(user, purchase):
    if QUIRK == "no-calls":
        return {}
    while unrecorded:
        id, session = unrecorded.popitem()
        try:
            sql("update grants set mailed = 1 where id = ?", id)
        except sqlite3.Error:
            fulfil(session)
    if QUIRK == "unknown-route":
        try:
            stripe("GET", "/v1/terminal/readers")
        except ConnectionError:
            note("swallowed")
    customer = stripe("POST", "/v1/customers", {"name": user}, f"customer {purchase}")
    stripe("GET", "/v1/customers/search?" + urlencode({"query": f"name:'{user}'"}))
    order = {
        "mode": "payment",
        "customer": customer["id"],
        "client_reference_id": user,
        "allow_promotion_codes": "true",
        "line_items[0][price]": os.environ["PRICE"],
        "line_items[0][quantity]": 1,
        "success_url": "https://shop.example.com/return/{CHECKOUT_SESSION_ID}",
    }
    key = f"order {user}" if QUIRK == "one-key" else f"order {purchase}"
    if QUIRK == "one-key":
        del order["customer"]
    if QUIRK.endswith("-older") and user in newest:
        replace(stripe("GET", f"/v1/checkout/sessions/{newest[user]}"))
    session = stripe("POST", "/v1/checkout/sessions", order, None if QUIRK == "no-key" else key)
    newest[user] = session["id"]
    return {"url": session["url"]}


def replace(session):
    if session["status"] != "open":
        return
    if QUIRK == "insists-on-older":
        raise RuntimeError("a checkout is open already")
    if QUIRK == "expires-older":
        stripe("POST", f"/v1/checkout/sessions/{session['id']}/expire")
    replaced.add(session["id"])


def fulfil(session):
    if session["payment_status"] == "unpaid" or not session["client_reference_id"]:
        return
    id, user = session["id"], session["client_reference_id"]
    if id in replaced:
        if QUIRK == "refunds-older":
            stripe("POST", "/v1/refunds", {"payment_intent": session["payment_intent"]}, f"refund {id}")
        return
    sql("insert into grants values (?, ?, 0) on conflict do nothing", id, user)
    if id not in unrecorded and sql("select 1 from grants where id = ? and mailed = 0", id):
        with smtplib.SMTP("127.0.0.1", int(os.environ["SMTP_PORT"]), "localhost") as server:
            try:
                server.sendmail("shop@example.com", f"{user}@example.com", "Subject: Receipt\n\nThanks")
            except smtplib.SMTPException as error:
                note("mail error", text=str(error))
                raise
        if QUIRK == "records-mail-late":
            unrecorded[id] = session
        else:
            sql("update grants set mailed = 1 where id = ?", id)


def take(body, header):
    event, parts = json.loads(body), [part.split("=") for part in header.split(",") if part]
    at = int(dict(parts).get("t", 0))
    wanted = hmac.new(os.environ["STRIPE_WEBHOOK_SECRET"].encode(), b"%d.%b" % (at, body), hashlib.sha256)
    signatures = [value == wanted.hexdigest() for name, value in parts if name == "v1"]
    thing, age = event["data"]["object"], time.time() - at
    seen = {"id": event["id"], "type": event["type"], "created": event["created"], "object": thing}
    note("event", **seen, signatures=signatures, age=age, inside=len(inside))
    if not any(signatures) or age > 300 or QUIRK == "refuses-all":
        return 400
    if QUIRK == "refuses-others" and not event["type"].startswith("checkout.session."):
        return 400
    if QUIRK == "hangs-on-refunds" and "refund" in event["type"]:
        time.sleep(600)
    if QUIRK == "exits" and event["type"] == "charge.refunded":
        threading.Timer(0.01, os._exit, [7]).start()
    if event["type"].startswith("checkout.session."):
        session = stripe("GET", f"/v1/checkout/sessions/{thing['id']}")
        if QUIRK == "slow-retry":
            retry_slowly(session)
        else:
            fulfil(session)
    return 200


def retry_slowly(session):
    try:
        fulfil(session)
    except sqlite3.Error:
        threading.Timer(float(os.environ.get("RETRY_SECONDS", 1.5)), fulfil, [session]).start()


class Handler(BaseHTTPRequestHandler):
    def route(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        match self.path.strip("/").split("/"):
            case ["buy", user, purchase]:
                note("buy", purchase=purchase, inside=len(inside))
                return 200, buy(user, purchase)
            case ["webhook"]:
                return take(body, self.headers.get("Stripe-Signature", "")), {"padding": "." * 500}
            case ["return", id]:
                note("return", id=id, inside=len(inside))
                return 200, fulfil(stripe("GET", f"/v1/checkout/sessions/{id}"))
            case ["grants", user]:
                count = sql("select count(*) from grants where who = ?", user)[0][0]
                return 200, {"count": count, "noise": time.time(), "constant": 1}
        return 404, {}

    def do_GET(self):
        inside.append(self)
        try:
            status, reply = self.route()
        except Exception as error:
            status, reply = 500, {"error": repr(error)}
        inside.remove(self)
        self.send_response(status)
        self.send_header("Content-Length", str(len(text := json.dumps(reply).encode())))
        self.end_headers()
        self.wfile.write(text)

    do_POST = do_GET

    def log_message(self, *_):
        pass


def reconcile():
    cursor = ""
    while True:
        page = stripe("GET", f"/v1/checkout/sessions?limit=100{cursor}")
        for session in page["data"]:
            fulfil(session)
        if not page["has_more"]:
            return
        cursor = f"&starting_after={page['data'][-1]['id']}"


class Server(ThreadingHTTPServer):
    request_queue_size = 64


if sys.argv[1] == "setup":
    sql("create table grants (id text primary key, who text, mailed integer)")
elif sys.argv[1] == "reconcile":
    reconcile()
elif QUIRK == "will-not-start":
    sys.exit("the shop's own complaint")
else:
    note("start", environment=dict(os.environ))
    Server(("127.0.0.1", int(os.environ["PORT"])), Handler).serve_forever()
