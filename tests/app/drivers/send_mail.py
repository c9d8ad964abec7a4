"""Sends mail in each way that the services' Python SDKs offer. Each recipient's name says which way."""

import json
from email.message import EmailMessage

import boto3
import postmark.sync
import resend
from botocore.config import Config
from brevo import Brevo
from mailgun.client import Client as Mailgun
from sendgrid import SendGridAPIClient
from sendgrid.helpers.mail import Mail, To

SHOP, SUBJECT, TEXT = "shop@example.com", "Reçu", "Open https://shop.example/in?token=a1&b=2"


def at(name):
    return f"{name}@example.com"


def raw(name):
    message = EmailMessage()
    message["From"], message["To"], message["Subject"] = SHOP, f'"Doe, Ann" <{at(name)}>', SUBJECT
    message.set_content(TEXT, cte="base64")
    return message.as_bytes()


def by_resend():
    resend.api_key = "re_made_up"
    mail = {"from": SHOP, "subject": SUBJECT, "text": TEXT}
    one = mail | {"to": f"Ann <{at('resend')}>", "cc": [at("resend.cc")], "bcc": at("resend.bcc")}
    ids = {resend.Emails.send(one, {"idempotency_key": "once"})["id"] for _ in range(2)}
    assert len(ids) == 1
    assert len(resend.Batch.send([mail | {"to": [at(f"resend.{it}")]} for it in "12"])["data"]) == 2
    resend.Emails.send({"to": at("resend.template"), "template": {"id": "receipt", "variables": {"text": TEXT}}})


def by_sendgrid():
    client = SendGridAPIClient("SG.made-up")
    one = Mail(SHOP, To(at("sendgrid"), "Doe, Ann"), SUBJECT, TEXT)
    one.cc, one.bcc = at("sendgrid.cc"), at("sendgrid.bcc")
    assert client.send(one).status_code == 202
    client.set_sendgrid_data_residency("eu")
    client.send(Mail(SHOP, [at("sendgrid.1"), at("sendgrid.2")], SUBJECT, TEXT, is_multiple=True))
    templated = Mail(SHOP, at("sendgrid.template"))
    templated.template_id, templated.dynamic_template_data = "receipt", {"text": TEXT}
    client.send(templated)


def by_postmark():
    mail = {"sender": SHOP, "subject": SUBJECT, "text_body": TEXT}
    with postmark.sync.ServerClient("made-up") as client:
        one = {"to": f'"Doe, Ann" <{at("postmark")}>', "cc": at("postmark.cc"), "bcc": at("postmark.bcc")}
        assert client.outbound.send(mail | one).message_id
        assert len(client.outbound.send_batch([mail | {"to": at(f"postmark.{it}")} for it in "12"])) == 2
        template = {"template_alias": "receipt", "template_model": {"text": TEXT}}
        client.outbound.send_batch_with_template([{"sender": SHOP, "to": at("postmark.template"), **template}])


def by_mailgun():
    mail, domain = {"from": SHOP, "subject": SUBJECT, "text": TEXT}, "example.com"
    with Mailgun(auth=("api", "made-up"), api_url="https://api.eu.mailgun.net/") as client:
        one = mail | {"to": f"Ann <{at('mailgun')}>", "cc": at("mailgun.cc"), "bcc": at("mailgun.bcc")}
        assert client.messages.create(domain=domain, data=one, files=[("attachment", ("a.pdf", b"\xff"))]).json()["id"]
        each = {at(f"mailgun.{it}"): {"what": SUBJECT} for it in "12"}
        batch = {"to": list(each), "subject": "%recipient.what%", "recipient-variables": json.dumps(each)}
        client.messages.create(domain=domain, data=mail | batch)
        template = {"template": "receipt", "t:variables": json.dumps({"text": TEXT})}
        client.messages.create(domain=domain, data={"from": SHOP, "to": at("mailgun.template"), **template})
        client.mimemessage.create(domain=domain, data={"to": at("mailgun.raw")}, files={"message": raw("other")})


def by_brevo():
    send = Brevo(api_key="made-up").transactional_emails.send_transac_email
    mail = {"sender": {"email": SHOP}, "subject": SUBJECT, "text_content": TEXT}
    copies = {it: [{"email": at(f"brevo.{it}")}] for it in ("cc", "bcc")}
    assert send(**mail, **copies, to=[{"email": at("brevo"), "name": "Ann"}]).message_id
    assert len(send(**mail, message_versions=[{"to": [{"email": at(f"brevo.{it}")}]} for it in "12"]).message_ids) == 2
    send(to=[{"email": at("brevo.template")}], template_id=7, params={"text": TEXT})


def amazon(service):
    keys = {"aws_access_key_id": "made-up", "aws_secret_access_key": "made-up"}
    return boto3.client(service, "eu-west-1", config=Config(retries={"max_attempts": 0}), **keys)


def destination(name):
    copies = {"CcAddresses": [at(f"{name}.cc")], "BccAddresses": [at(f"{name}.bcc")]}
    return {"ToAddresses": [f"Ann <{at(name)}>"], **copies}


def by_ses():
    client, content = amazon("ses"), {"Subject": {"Data": SUBJECT}, "Body": {"Text": {"Data": TEXT}}}
    assert client.send_email(Source=SHOP, Destination=destination("ses"), Message=content)["MessageId"]
    client.send_raw_email(RawMessage={"Data": raw("ses.raw")})
    client.send_raw_email(RawMessage={"Data": raw("other")}, Destinations=[at("ses.1"), at("ses.2")])
    to = [{"Destination": {"ToAddresses": [at("ses.template")]}, "ReplacementTemplateData": json.dumps({"text": TEXT})}]
    sent = client.send_bulk_templated_email(Source=SHOP, Template="receipt", DefaultTemplateData="{}", Destinations=to)
    assert sent["Status"][0]["Status"] == "Success"


def by_sesv2():
    client, content = amazon("sesv2"), {"Subject": {"Data": SUBJECT}, "Body": {"Text": {"Data": TEXT}}}
    assert client.send_email(Destination=destination("sesv2"), Content={"Simple": content})["MessageId"]
    client.send_email(Content={"Raw": {"Data": raw("sesv2.raw")}})
    template = {"TemplateName": "receipt", "TemplateData": json.dumps({"text": TEXT})}
    client.send_email(Destination={"ToAddresses": [at("sesv2.template")]}, Content={"Template": template})
    inline = {"TemplateContent": {"Subject": "{{what}}", "Text": TEXT}, "TemplateData": json.dumps({"what": SUBJECT})}
    entries = [{"Destination": {"ToAddresses": [at(f"sesv2.{it}")]}} for it in "12"]
    client.send_bulk_email(DefaultContent={"Template": inline}, BulkEmailEntries=entries)


def said_by(send):
    try:
        send()
    except Exception as error:
        return f"{type(error).__name__}: {error}"
    return "sent"


sends = (by_resend, by_sendgrid, by_postmark, by_mailgun, by_brevo, by_ses, by_sesv2)
print(json.dumps({send.__name__.removeprefix("by_"): said_by(send) for send in sends}))
