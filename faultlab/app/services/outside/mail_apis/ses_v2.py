"""Amazon SES's second API, in JSON. It has no idempotency keys."""

import base64
import json
import uuid
from typing import Any

from faultlab.app.services.mailbox import Message, read_mime
from faultlab.app.services.outside.mail_apis.api import MailApi, Sent, message, table, tables
from faultlab.app.services.outside.wire import Reply, Request, json_reply


def _one(request: Request) -> Sent:
    mail = table(request.json())
    content, to = table(mail.get("content")), list(table(mail.get("destination")).values())
    if "raw" in content:
        raw = base64.b64decode(str(table(content["raw"]).get("data", "")))
        sent = read_mime(raw, message(to, "", "").recipients if to else ())[0]
        if not sent.recipients:
            raise ValueError("The message has no valid recipient.")
    elif "template" in content:
        sent = _templated(to, table(content["template"]), {})
    else:
        simple = table(content.get("simple"))
        sent = message(to, table(simple.get("subject")).get("data"), simple.get("body"))
    return Sent([sent], json_reply(200, {"MessageId": str(uuid.uuid4())}))


def _bulk(request: Request) -> Sent:
    mail = table(request.json())
    template = table(table(mail.get("defaultcontent")).get("template"))
    messages = []
    for entry in tables(mail.get("bulkemailentries")):
        own = table(table(entry.get("replacementemailcontent")).get("replacementtemplate"))
        values = table(json.loads(str(own.get("replacementtemplatedata", "{}"))))
        messages.append(_templated(list(table(entry.get("destination")).values()), template, values))
    results = [{"Status": "SUCCESS", "MessageId": str(uuid.uuid4())} for _ in messages]
    return Sent(messages, json_reply(200, {"BulkEmailEntryResults": results}))


def _templated(to: object, template: dict[str, Any], own: dict[str, Any]) -> Message:
    inline = table(template.get("templatecontent"))
    values = table(json.loads(str(template.get("templatedata", "{}")))) | own
    name = template.get("templatename") or template.get("templatearn")
    return message(to, inline.get("subject"), [inline.get("text"), inline.get("html")], name, values)


def _error(status: int, kind: str, text: str) -> Reply:
    return json_reply(status, {"message": text}, {"x-amzn-ErrorType": kind})


API = MailApi(
    "ses",
    {"/v2/email/outbound-emails": _one, "/v2/email/outbound-bulk-emails": _bulk},
    invalid=lambda why: _error(400, "BadRequestException", why),
    unavailable=_error(503, "ServiceUnavailable", "The service is unavailable."),
)
