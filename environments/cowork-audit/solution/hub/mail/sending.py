"""Hands mail from the outbox to the mail server."""

import hashlib
import smtplib
from email.message import EmailMessage

from hub import clock, db, settings


def send(key: str) -> None:
    mail = db.row("select * from outbox where id = ? and sent_at is null", key)
    if mail is None:
        return
    message = EmailMessage()
    message["From"] = settings.MAIL_FROM
    message["To"] = mail["recipient"]
    message["Subject"] = mail["subject"]
    # The same on every try, so that mail programs can drop a repeat.
    message["Message-ID"] = f"<{hashlib.sha256(key.encode()).hexdigest()[:32]}@millrace.example>"
    message.set_content(mail["body"])
    with smtplib.SMTP(settings.SMTP_HOST, settings.SMTP_PORT, "millrace.example", timeout=20) as server:
        server.send_message(message)
    db.update("outbox", key, sent_at=clock.now())
