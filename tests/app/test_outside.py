"""The stand-in for other services, spoken to in the plain HTTP that the sandbox passes on."""

import asyncio
import gzip
import json
import tomllib
from contextlib import AsyncExitStack
from urllib.parse import quote

import aiohttp
import pytest

from faultlab.app import OutsideCall, describe_unknown
from faultlab.app.services.outside import effects
from faultlab.manifest import load

LICENCES = """
[outside."api.example.com"]
"POST /v1/licences" = { status = 201, json = { id = "lic_{unique}" }, headers = { x-plan = "pro" } }
"GET /v1/users/{id}" = { json = { id = "{id}", note = "{kept}" } }
"GET /v1/users/me" = { text = "me" }
"POST /v1/seats" = { status = 402 }
"GET /keys" = { file = "{data_dir}/keys.json" }
[outside."*.example.com"]
"GET /files/**" = { text = "any" }
[outside."stats.example.com"]
ignore = true
"""
POST = "POST api.example.com/v1/licences"
MAIL = {"from": "shop@example.com", "to": "ann@example.com", "subject": "Receipt", "text": "Paid"}


@pytest.fixture
async def open_outside(open_app):
    async with AsyncExitStack() as cleanup:

        async def open_outside(tables=LICENCES, **settings):
            app = await open_app(tables=tables, **settings)
            port = app.sandbox.outside_socket.getsockname()[1]
            session = await cleanup.enter_async_context(aiohttp.ClientSession(f"http://127.0.0.1:{port}"))

            async def call(route, headers=None, **options):
                method, target = route.split(" ", 1)
                host, _, path = target.partition("/")
                headers = {"Host": host, **(headers or {})}
                async with session.request(method, f"/{path}", headers=headers, **options) as reply:
                    call.headers = reply.headers
                    return reply.status, await reply.text()

            return app, app.outside, call

        yield open_outside


def recording(outside, verdict="answer", takes_effect=True):
    seen = []

    async def gate(call, take_effect):
        seen.append((call, takes_effect and take_effect()))
        return verdict

    outside.gate = gate
    return seen


async def test_the_narrowest_route_answers(open_outside):
    app, outside, call = await open_outside()
    status, text = await call("POST API.example.com:443/v1/licences/?trace=1")
    assert (status, call.headers["X-Plan"], call.headers["Content-Type"]) == (201, "pro", "application/json")
    assert json.loads(text)["id"].startswith("lic_") and text != (await call(POST))[1]
    assert await call("GET api.example.com/v1/users/me") == (200, "me")
    assert json.loads((await call("GET api.example.com/v1/users/a%22%2Fb"))[1]) == {"id": 'a"/b', "note": "{kept}"}
    assert await call("GET eu.cdn.example.com/files/a/b") == (200, "any")
    (app.data_dir / "keys.json").write_text('{"keys": []}')
    assert await call("GET api.example.com/keys") == (200, '{"keys": []}')
    assert not outside.refused and outside.remarks() == []
    for other in ("GET example.com/files/a", "GET api.example.com/v1/licences", "GET api.example.com/v1/users/a/b"):
        assert (await call(other))[0] == 403


async def test_a_file_that_is_missing_or_elsewhere_is_not_served(open_outside, tmp_path):
    app, outside, call = await open_outside()
    assert (await call("GET api.example.com/keys"))[0] == 403
    assert "there is no such file" in outside.remarks()[0]
    (tmp_path / "mine").write_text("private")
    (app.data_dir / "keys.json").symlink_to(tmp_path / "mine")
    status, text = await call("GET api.example.com/keys")
    assert status == 403 and "private" not in text and "a link to another folder" in outside.remarks()[0]


async def test_calls_are_counted_for_whom_they_name(open_outside):
    app, outside, call = await open_outside()
    snapshot, ann = await app.snapshot(), ["ann+1@example.com", "cus_Ann"]
    await call(POST, json={"email": "Ann+1@example.com", "customer": "cus_Ann"})
    assert outside.count(POST, ann) == 1
    await call(POST, data={"email": ann[0]})
    await call(f"{POST}?q={quote(json.dumps({'email': ann[0]}))}")
    await call(POST, data=rb'{"email": "ann\u002b1\u0040example.com"}')
    await call(POST, {"X-Customer": "cus_Ann"})
    await call(POST, {"Content-Encoding": "gzip"}, data=gzip.compress(b"cus_Ann"))
    await call(POST, json={"file": "QUJD" * 500_000, "for": "cus_Ann", "more": "QUJD" * 500_000})
    await call(POST, json={"email": "bob@example.com"})
    await call("POST api.example.com/v1/seats", json=ann)
    await call("GET api.example.com/v1/users/cus_Ann")
    assert outside.count(POST, ann) == 7
    assert outside.count(POST, ["bob@example.com", ""]) == outside.count("GET api.example.com/v1/users/{id}", ann) == 1
    assert outside.count("POST api.example.com/v1/seats", ann) == 0
    await app.restore(snapshot)
    assert outside.count(POST, ann) == 0


async def test_calls_that_share_a_key_count_once(open_outside):
    _, outside, call = await open_outside()
    seen = recording(outside)
    replies = [await call(POST, {"Idempotency-Key": key}, json="ann") for key in "aab"]
    assert replies[0] == replies[1] != replies[2]
    for _ in range(2):
        await call(POST, json={"for": "ann", "idempotency_key": "c"})
    await call(POST, json="ann")
    assert [is_new for _, is_new in seen] == [True, False, True, True, False, True]
    assert [it.keyed for it, _ in seen] == [True] * 5 + [False]
    assert outside.count(POST, ["ann"]) == 4


async def test_counts_outlast_the_texts_that_are_kept(open_outside, monkeypatch):
    monkeypatch.setattr(effects, "MAX_TEXTS", 5000)
    _, outside, call = await open_outside()
    await call(POST, json="ann")
    assert outside.count(POST, ["ann"]) == 1
    for _ in range(50):
        await call(POST, json="bob")
    await call(POST, json="ann")
    assert outside.count(POST, ["ann"]) == 2
    assert 0 < outside.count(POST, ["bob"]) < 10


async def test_the_gate_decides_the_effect_and_the_reply_apart(open_outside):
    _, outside, call = await open_outside()
    seen = recording(outside, "error", takes_effect=False)
    assert (await call(POST, json="ann"))[0] == 503
    assert json.loads((await call("POST api.resend.com/emails", json=MAIL))[1])["name"] == "application_error"
    assert outside.count(POST, ["ann"]) == 0
    assert seen[0][0] == OutsideCall(POST, seen[0][0].text, keyed=False, offers_key=False, is_mail=False, known=True)
    assert (seen[1][0].route, seen[1][0].is_mail, seen[1][0].offers_key) == ("POST api.resend.com/emails", True, True)
    recording(outside, "drop")
    with pytest.raises(aiohttp.ClientConnectionError):
        await call(POST, json="ann")
    assert outside.count(POST, ["ann"]) == 1 and outside.failure is None


async def test_a_held_call_can_take_effect_after_its_client_has_gone(open_outside, until):
    _, outside, call = await open_outside()
    arrived, released = asyncio.Event(), asyncio.Event()

    async def hold(_, take_effect):
        arrived.set()
        await released.wait()
        assert take_effect() and not take_effect()
        return "answer"

    outside.gate = hold
    client = asyncio.create_task(call(POST, json="ann"))
    await arrived.wait()
    client.cancel()
    await call("POST stats.example.com/")
    released.set()
    await until(lambda: outside.count(POST, ["ann"]) == 1)
    assert outside.failure is None


async def test_telemetry_and_ignored_hosts_are_answered_in_silence(open_outside):
    _, outside, call = await open_outside()
    seen = recording(outside)
    for route in ("o1.ingest.us.sentry.io/api/1/envelope/", "us.i.posthog.com/batch/", "stats.example.com/x"):
        assert (await call(f"POST {route}"))[0] == 200
    assert (await call("GET pypi.org/simple/pip/"))[0] == 404
    assert seen == [] and not outside.refused
    assert (await call("POST notsentry.io/api"))[0] == (await call("GET pypi.org/simple/flask/"))[0] == 403


async def test_an_unknown_call_is_refused_and_the_lines_to_paste_answer_it(open_outside, open_app):
    _, outside, call = await open_outside("", env={"TOKEN": "opensesame"})
    seen = recording(outside)
    routes = [
        "POST hooks.chat.test/services/T024BE7LD/B0aQ9zX/xoKqWpZrTyUvBn?token=hush",
        "POST hooks.chat.test/services/T1/B2/c3",
        "PUT crm.test/v2/contacts/ann@example.com/opensesame/addTag",
        "GET crm.test/%22%5D%0A%5Bapp%5D/%3Cscript%3E/%1B",
        'GET bad"host]/' + "a/" * 50,
    ]
    assert {(await call(route))[0] for route in routes} == {403}
    assert {(it.known, is_new) for it, is_new in seen} == {(False, False)}
    remarks = describe_unknown(outside.refused)
    assert "called hooks.chat.test 2 times" in remarks[1]
    assert "called hooks.chat.test 4 times" in describe_unknown(outside.refused + outside.refused)[1]
    pasted = "\n".join(it.partition("\n")[2] for it in remarks)
    assert {host: list(table) for host, table in tomllib.loads(pasted)["outside"].items()} == {
        "crm.test": ["PUT /v2/contacts/{id}/{id}/addTag", "GET /{id}/{id}/{id}"],
        "hooks.chat.test": ["POST /services/{id}/{id}/{id}"],
        "unnamed.invalid": ["GET /" + "a/" * 10 + "**"],
    }
    _, outside, call = await open_outside(pasted)
    assert {(await call(route))[0] for route in routes[:4]} == {200}
    assert len(load(open_app.folder).outside) == 3


async def test_mail_keys_are_honoured_only_where_the_service_does(open_outside):
    app, outside, call = await open_outside("")
    key, seen = {"Idempotency-Key": "k"}, recording(outside)
    first = await call("POST api.resend.com/emails", key, json=MAIL)
    assert await call("POST api.resend.com/emails", key, json=MAIL) == first
    assert (await call("POST api.resend.com/emails", key, json=MAIL | {"text": "Other"}))[0] == 409
    assert app.mail.count("ann@example.com", "Receipt") == outside.count("POST api.resend.com/emails", ["ann@"]) == 1
    await app.sandbox.clock.move_to(app.sandbox.clock.now() + 30 * 86_400)
    assert await call("POST api.resend.com/emails", key, json=MAIL) != first
    assert app.mail.count("ann@example.com", "Receipt") == 2

    brevo = {"to": [{"email": "bob@example.com"}], "subject": "Hi", "headers": {"idempotencyKey": "k"}}
    assert [(await call("POST api.brevo.com/v3/smtp/email", json=brevo))[0] for _ in range(2)] == [201, 400]
    assert app.mail.count("bob@example.com", "") == 1

    for _ in range(2):
        await call("POST api.postmarkapp.com/email", key, json={"To": "cy@example.com", "Subject": "Hi"})
    assert app.mail.count("cy@example.com", "") == 2
    assert (seen[-1][0].keyed, seen[-1][0].offers_key) == (False, False)


async def test_mail_counts_whatever_reply_the_manifest_gives_it(open_outside):
    app, _, call = await open_outside('[outside."api.resend.com"]\nignore = true\n"POST /emails" = { text = "mine" }')
    assert await call("POST api.resend.com/emails", json=MAIL) == (200, "mine")
    assert await call("POST api.resend.com/contacts", json=MAIL) == (200, "{}")
    assert app.mail.count("ann@example.com", "") == 1


async def test_a_stored_template_is_named_when_no_fact_matches_it(open_outside):
    app, _, call = await open_outside('[facts.receipts]\nmail = "Your receipt"')
    await call("POST api.postmarkapp.com/email/withTemplate", json={"To": "ann@example.com", "TemplateId": 7})
    assert "that subject is 'template 7'" in app.mail.remarks()[0]


async def test_a_malformed_mail_gets_its_services_refusal(open_outside):
    app, outside, call = await open_outside("")
    routes = {
        "api.resend.com/emails": 422,
        "api.resend.com/emails/batch": 422,
        "api.eu.sendgrid.com/v3/mail/send": 400,
        "api.postmarkapp.com/email": 422,
        "api.eu.mailgun.net/v3/example.com/messages": 400,
        "api.eu.mailgun.net/v3/example.com/messages.mime": 400,
        "api.brevo.com/v3/smtp/email": 400,
        "email.eu-west-1.amazonaws.com/?Action=SendRawEmail": 400,
        "email.eu-west-1.amazonaws.com/v2/email/outbound-emails": 400,
        "email.eu-west-1.amazonaws.com/v2/email/outbound-bulk-emails": 400,
    }
    odd = {"to": 7, "personalizations": [3], "content": {"raw": 1}, "messageVersions": "x", "bulkEmailEntries": [[1]]}
    for body in (b"", b"\xff{", b"[" * 5000, b"7", b"[{}]", b'{"to": "nobody"}', json.dumps(odd).encode()):
        assert {route: (await call(f"POST {route}", data=body))[0] for route in routes} == routes
    assert outside.failure is None and app.mail.count("nobody", "") == 0
