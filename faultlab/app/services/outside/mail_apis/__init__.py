"""The HTTP APIs of mail services. A new service is one file here, with an entry in MAIL_HOSTS and one below."""

import re
from dataclasses import replace

from faultlab.app.services.outside.answer import Answer
from faultlab.app.services.outside.mail_apis import brevo, mailgun, postmark, resend, sendgrid, ses, ses_v2
from faultlab.app.services.outside.wire import Request
from faultlab.manifest.outside import MAIL_HOSTS, Route

_APIS = (resend.API, sendgrid.API, postmark.API, mailgun.API, brevo.API, ses.API, ses_v2.API)


def answer(request: Request) -> Answer | None:
    """None unless the call sends mail."""
    for api in (it for it in _APIS if re.fullmatch(MAIL_HOSTS[it.name], request.target.host) and it.takes(request)):
        for path, send in api.sends.items():
            route = Route.parse(f"POST {path}", request.target.host)
            if route.match(request.target) is None:
                continue
            refused = Answer(str(route), api.unavailable, api.unavailable, offers_key=api.offers_key, is_mail=True)
            try:
                sent = send(request)
            except (ValueError, RecursionError) as error:
                return replace(refused, reply=api.invalid(str(error)))
            accepted = replace(refused, reply=sent.reply, messages=sent.messages, key=sent.key)
            return replace(accepted, if_repeated=api.if_repeated, if_changed=api.if_changed)
    return None
