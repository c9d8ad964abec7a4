"""SendGrid's v3 API. Each personalization is a message. It has no idempotency keys."""

import secrets
from dataclasses import replace
from typing import Any

from faultlab.app.services.mailbox import Message
from faultlab.app.services.outside.mail_apis.api import MailApi, Sent, message, table, tables
from faultlab.app.services.outside.wire import Reply, Request, json_reply


def _send(request: Request) -> Sent:
    mail = table(request.json())
    messages = [_message(mail, it) for it in tables(mail.get("personalizations"))]
    if table(table(mail.get("mail_settings")).get("sandbox_mode")).get("enable"):
        # Apps turn this on outside production. What they would have sent still counts.
        return Sent(messages, Reply(200))
    return Sent(messages, Reply(202, headers={"X-Message-Id": secrets.token_urlsafe(16)}))


def _message(mail: dict[str, Any], own: dict[str, Any]) -> Message:
    values = own.get("dynamic_template_data")
    subject = own.get("subject") or mail.get("subject") or table(values).get("subject")
    to = [own.get(it) for it in ("to", "cc", "bcc")]
    sent = message(to, subject, mail.get("content"), mail.get("template_id"), values)
    for tag, value in own["substitutions"].items() if table(own.get("substitutions")) else ():
        sent = replace(sent, subject=sent.subject.replace(tag, str(value)), body=sent.body.replace(tag, str(value)))
    return sent


def _error(status: int, text: str) -> Reply:
    return json_reply(status, {"errors": [{"message": text, "field": None, "help": None}]})


API = MailApi(
    "sendgrid",
    {"/v3/mail/send": _send},
    invalid=lambda why: _error(400, why),
    unavailable=_error(503, "The service is unavailable."),
)
