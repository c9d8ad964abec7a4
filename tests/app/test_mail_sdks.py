"""The mail services' own SDKs, unmodified. They name real hosts, so they run only in a namespace."""

import json
from pathlib import Path

import pytest

from tests.support.installs import node_modules, python_env

pytestmark = pytest.mark.long

DRIVERS = Path(__file__).parent / "drivers"
PYTHON = ("resend==2.51.0", "sendgrid==6.12.5", "postmark-python==0.4.0", "mailgun==1.10.0", "brevo-python==5.1.0")
NODE = {
    "@aws-sdk/client-ses": "3.1179.0",
    "@aws-sdk/client-sesv2": "3.1193.0",
    "@getbrevo/brevo": "6.0.3",
    "@sendgrid/mail": "8.1.6",
    "mailgun.js": "14.0.1",
    "nodemailer": "11.4.1",
    "postmark": "5.1.0",
    "resend": "6.45.0",
}
SERVICES = ("resend", "sendgrid", "postmark", "mailgun", "brevo", "ses", "sesv2")
LINK = "https://shop.example/in?token=a1&b=2"
NODEMAILER = """
const mail = { from: 'shop@example.com', to: 'ann@example.com', subject: 'Receipt', text: 'Paid' };
const auth = { user: 'anyone', pass: 'anything' };
const servers = [{ service: 'gmail' }, { host: 'smtp.sendgrid.net', port: 587, requireTLS: true }, { port: 1025 }];
for (const server of servers) {
  require('nodemailer').createTransport({ ...server, auth }).sendMail(mail);
}
"""


@pytest.mark.parametrize("language", ["python", "node"])
async def test_every_way_of_sending_reaches_the_mailbox_once(open_app, language):
    if language == "python":
        command = f"{python_env(*PYTHON, 'boto3==1.44.5') / 'python'} {DRIVERS / 'send_mail.py'}"
    else:
        command = f"NODE_PATH={node_modules(NODE)} node {DRIVERS / 'send_mail.cjs'}"
    app = await open_app()
    output = await app.run(command, timeout=300)
    assert output.status == 0, output.stderr
    assert json.loads(output.stdout) == dict.fromkeys(SERVICES, "sent")
    names = [f"{service}{way}" for service in SERVICES for way in ("", ".cc", ".bcc", ".1", ".2")]
    wanted = dict.fromkeys([*names, "mailgun.raw", "ses.raw", "sesv2.raw"], "^Reçu$")
    wanted |= {f"{service}.template": "^template (7|(d-)?receipt)$" for service in SERVICES}
    counts = {name: app.mail.count(f"{name}@example.com", subject) for name, subject in wanted.items()}
    assert counts == dict.fromkeys(wanted, 1)
    assert [name for name in wanted if LINK not in app.mail.recent(f"{name}@example.com")[0].body] == []
    assert app.mail.count("other@example.com", "") == app.mail.count("shop@example.com", "") == 0
    assert not app.outside.refused


async def test_nodemailer_needs_no_setting(open_app):
    app = await open_app(files={"send.cjs": NODEMAILER})
    output = await app.run(f"NODE_PATH={node_modules(NODE)} node send.cjs")
    assert output.status == 0, output.stderr
    assert app.mail.count("ann@example.com", "Receipt") == 3


async def test_a_client_that_takes_starttls_unasked_trusts_the_smtp_port(open_app, isolate):
    script = NODEMAILER.partition("for (")[0] + "require('nodemailer').createTransport(process.env.URL).sendMail(mail);"
    app = await open_app(files={"send.cjs": script}, env={"URL": "smtp://127.0.0.1:{smtp_port}"}, isolate=isolate)
    output = await app.run(f"NODE_PATH={node_modules(NODE)} node send.cjs")
    assert output.status == 0, output.stderr
    assert app.mail.count("ann@example.com", "Receipt") == 1
