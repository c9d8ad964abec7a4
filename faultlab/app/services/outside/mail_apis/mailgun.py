"""Mailgun, which takes forms. It has no idempotency keys."""

import email.policy
import json
import secrets
from collections import defaultdict
from email.parser import BytesParser
from urllib.parse import parse_qsl

from faultlab.app.services.mailbox import Message, read_mime
from faultlab.app.services.outside.mail_apis.api import MailApi, Sent, message, table
from faultlab.app.services.outside.wire import Request, json_reply


def _send(request: Request) -> Sent:
    form = _form(request)
    subject, template = (next(iter(form[name]), None) for name in ("subject", "template"))
    variables = form["t:variables"] or form["h:x-mailgun-variables"] or ["{}"]
    shared = table(json.loads(variables[0])) | {name[2:]: it[0] for name, it in form.items() if name[:2] == "v:"}
    content = [form["text"], form["html"]]
    whole = message([form["to"], form["cc"], form["bcc"]], subject, content, template, shared)
    if not form["recipient-variables"]:
        return _queued(request, [whole])
    own = table(json.loads(form["recipient-variables"][0]))
    return _queued(
        request, [message(it, subject, content, template, shared | table(own.get(it))) for it in whole.recipients]
    )


def _send_mime(request: Request) -> Sent:
    form = _form(request)
    if not (form["to"] and form["message"]):
        raise ValueError("The to and message parameters are needed.")
    return _queued(request, [read_mime(form["message"][0].encode(), form["to"])[0]])


def _queued(request: Request, messages: list[Message]) -> Sent:
    id = f"<{secrets.token_hex(12)}@{request.target.segments[1]}>"
    return Sent(messages, json_reply(200, {"id": id, "message": "Queued. Thank you."}))


def _form(request: Request) -> dict[str, list[str]]:
    kind = request.headers.get("content-type", "")
    pairs = parse_qsl(request.query)
    if kind.lower().startswith("multipart/"):
        head = f"Content-Type: {kind}\r\n\r\n".encode("latin-1")
        for part in BytesParser(policy=email.policy.compat32).parsebytes(head + request.body).walk():
            if name := part.get_param("name", header="content-disposition"):
                # The parser takes an uploaded message apart.
                content = part.get_payload(decode=True) or part.as_bytes().partition(b"\n\n")[2]
                pairs.append((str(name), content.decode(errors="replace") if isinstance(content, bytes) else ""))
    else:
        pairs += parse_qsl(request.body.decode(errors="replace"))
    form = defaultdict(list)
    for name, value in pairs:
        # PHP and Ruby clients number a repeated field, as in to[0].
        form[name.lower().partition("[")[0]].append(value)
    return form


API = MailApi(
    "mailgun",
    {"/v3/{domain}/messages": _send, "/v3/{domain}/messages.mime": _send_mime},
    invalid=lambda why: json_reply(400, {"message": why}),
    unavailable=json_reply(500, {"message": "Internal Server Error"}),
)
