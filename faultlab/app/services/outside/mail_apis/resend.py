"""Resend. It honours an `Idempotency-Key` header."""

import uuid
from typing import Any

from faultlab.app.services.mailbox import Message
from faultlab.app.services.outside.mail_apis.api import MailApi, Sent, message, table, tables
from faultlab.app.services.outside.wire import Reply, Request, json_reply


def _one(request: Request) -> Sent:
    return Sent([_message(table(request.json()))], json_reply(200, {"id": str(uuid.uuid4())}), _key(request))


def _batch(request: Request) -> Sent:
    messages = [_message(it) for it in tables(request.json())]
    return Sent(messages, json_reply(200, {"data": [{"id": str(uuid.uuid4())} for _ in messages]}), _key(request))


def _message(mail: dict[str, Any]) -> Message:
    template = table(mail.get("template"))
    to, content = [mail.get(it) for it in ("to", "cc", "bcc")], [mail.get("text"), mail.get("html")]
    return message(to, mail.get("subject"), content, template.get("id"), template.get("variables"))


def _key(request: Request) -> str | None:
    return request.headers.get("idempotency-key") or None


def _error(status: int, name: str, text: str) -> Reply:
    return json_reply(status, {"statusCode": status, "name": name, "message": text})


API = MailApi(
    "resend",
    {"/emails": _one, "/emails/batch": _batch},
    invalid=lambda why: _error(422, "validation_error", why),
    unavailable=_error(500, "application_error", "An unexpected error occurred."),
    offers_key=True,
    if_changed=_error(409, "invalid_idempotent_request", "This idempotency key was used with a different payload."),
)
