"""Postmark. A batch answers 200 with a result for each message. It has no idempotency keys."""

import uuid
from datetime import UTC, datetime
from typing import Any

from faultlab.app.services.mailbox import Message
from faultlab.app.services.outside.mail_apis.api import MailApi, Sent, message, table, tables
from faultlab.app.services.outside.wire import Request, json_reply

_INVALID = 300


def _one(request: Request) -> Sent:
    mail = table(request.json())
    return Sent([_message(mail)], json_reply(200, _accepted(mail)))


def _batch(request: Request) -> Sent:
    body = request.json()
    messages, results = [], []
    for mail in tables(table(body).get("messages") if isinstance(body, dict) else body):
        try:
            messages.append(_message(mail))
            results.append(_accepted(mail))
        except ValueError as error:
            results.append({"ErrorCode": _INVALID, "Message": str(error)})
    return Sent(messages, json_reply(200, results))


def _message(mail: dict[str, Any]) -> Message:
    to, content = [mail.get(it) for it in ("to", "cc", "bcc")], [mail.get("textbody"), mail.get("htmlbody")]
    template = mail.get("templatealias") or mail.get("templateid")
    return message(to, mail.get("subject"), content, template, mail.get("templatemodel"))


def _accepted(mail: dict[str, Any]) -> dict[str, Any]:
    now = datetime.now(UTC).isoformat()
    return {"To": mail.get("to"), "SubmittedAt": now, "MessageID": str(uuid.uuid4()), "ErrorCode": 0, "Message": "OK"}


API = MailApi(
    "postmark",
    {"/email": _one, "/email/withTemplate": _one, "/email/batch": _batch, "/email/batchWithTemplates": _batch},
    invalid=lambda why: json_reply(422, {"ErrorCode": _INVALID, "Message": why}),
    unavailable=json_reply(503, {"ErrorCode": 100, "Message": "The Postmark API is offline for maintenance."}),
)
