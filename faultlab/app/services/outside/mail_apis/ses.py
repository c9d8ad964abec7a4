"""Amazon SES's first API, which takes forms and answers in XML. It has no idempotency keys."""

import base64
import json
import re
import uuid
from urllib.parse import parse_qsl
from xml.sax.saxutils import escape

from faultlab.app.services.mailbox import Message, read_mime
from faultlab.app.services.outside.mail_apis.api import MailApi, Sent, message, table
from faultlab.app.services.outside.wire import Reply, Request

_ACTIONS = ("SendEmail", "SendRawEmail", "SendTemplatedEmail", "SendBulkTemplatedEmail")


def _send(request: Request) -> Sent:
    form = _form(request)
    action, result = form["Action"], f"<MessageId>{uuid.uuid4()}</MessageId>"
    if action == "SendRawEmail":
        messages = [read_mime(base64.b64decode(form.get("RawMessage.Data", "")), _under(form, "Destinations."))[0]]
    elif action == "SendBulkTemplatedEmail":
        members = dict.fromkeys(it[0] for name in form if (it := re.match(r"Destinations\.member\.\d+\.", name)))
        messages = [_message(form, member) for member in members]
        statuses = (f"<member><Status>Success</Status><MessageId>{uuid.uuid4()}</MessageId></member>" for _ in members)
        result = f"<Status>{''.join(statuses)}</Status>"
    else:
        messages = [_message(form, "")]
    if not (messages and messages[0].recipients):
        raise ValueError("The message has no valid recipient.")
    metadata = f"<ResponseMetadata><RequestId>{uuid.uuid4()}</RequestId></ResponseMetadata>"
    return Sent(messages, _xml(200, f"{action}Response", f"<{action}Result>{result}</{action}Result>{metadata}"))


def _message(form: dict[str, str], member: str) -> Message:
    values: dict[str, object] = {}
    for name in ("TemplateData", "DefaultTemplateData", f"{member}ReplacementTemplateData"):
        values |= table(json.loads(form.get(name, "{}")))
    to, content = (
        _under(form, f"{member}Destination."),
        [form.get(f"Message.Body.{it}.Data") for it in ("Text", "Html")],
    )
    return message(to, form.get("Message.Subject.Data"), content, form.get("Template"), values)


def _form(request: Request) -> dict[str, str]:
    return dict(parse_qsl(f"{request.query}&{request.body.decode(errors='replace')}"))


def _under(form: dict[str, str], prefix: str) -> list[str]:
    return [value for name, value in form.items() if name.startswith(prefix)]


def _xml(status: int, root: str, content: str) -> Reply:
    text = f'<{root} xmlns="http://ses.amazonaws.com/doc/2010-12-01/">{content}</{root}>'
    return Reply(status, text.encode(), {"Content-Type": "text/xml"})


def _error(status: int, code: str, text: str) -> Reply:
    side = "Sender" if status < 500 else "Receiver"
    error = f"<Error><Type>{side}</Type><Code>{code}</Code><Message>{escape(text)}</Message></Error>"
    return _xml(status, "ErrorResponse", f"{error}<RequestId>{uuid.uuid4()}</RequestId>")


API = MailApi(
    "ses",
    {"/": _send},
    invalid=lambda why: _error(400, "InvalidParameterValue", why),
    unavailable=_error(503, "ServiceUnavailable", "The service is unavailable."),
    takes=lambda request: not request.target.segments and _form(request).get("Action") in _ACTIONS,
)
