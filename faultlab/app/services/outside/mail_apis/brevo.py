"""Brevo. It takes an idempotency key among the mail's own headers, and refuses a second use of it."""

import secrets

from faultlab.app.services.outside.mail_apis.api import MailApi, Sent, message, table, tables
from faultlab.app.services.outside.wire import Request, json_reply


def _send(request: Request) -> Sent:
    mail = table(request.json())
    is_batch = "messageversions" in mail
    messages = []
    for version in tables(mail["messageversions"]) if is_batch else [{}]:
        own = mail | version
        to, content = [own.get(it) for it in ("to", "cc", "bcc")], [own.get("textcontent"), own.get("htmlcontent")]
        values = table(mail.get("params")) | table(version.get("params"))
        messages.append(message(to, own.get("subject"), content, own.get("templateid"), values))
    ids = [f"<{secrets.token_hex(12)}@smtp-relay.mailin.fr>" for _ in messages]
    headers = table(mail.get("headers"))
    key = headers.get("idempotencykey") or headers.get("idempotency-key") or request.headers.get("idempotency-key")
    reply = json_reply(201, {"messageIds": ids} if is_batch else {"messageId": ids[0]})
    return Sent(messages, reply, str(key) if key else None)


API = MailApi(
    "brevo",
    {"/v3/smtp/email": _send},
    invalid=lambda why: json_reply(400, {"code": "invalid_parameter", "message": why}),
    unavailable=json_reply(503, {"code": "service_unavailable", "message": "The service is unavailable."}),
    offers_key=True,
    if_repeated=json_reply(400, {"code": "duplicate_parameter", "message": "This idempotency key was already used."}),
)
