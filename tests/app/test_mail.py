import sys

SEND = """
import os, smtplib, sys
from email.message import EmailMessage
message = EmailMessage()
message["From"], message["To"], message["Subject"] = "shop@example.test", "A <Ann@example.test>", "Reçu no. 7"
message.set_content("x" * 5000, cte="8bit")
with smtplib.SMTP("127.0.0.1", int(os.environ["SMTP_PORT"]), "localhost") as smtp:
    smtp.login("anyone", "anything")
    smtp.send_message(message)
"""


async def test_mail_is_counted_and_can_be_refused(open_app):
    app = await open_app(env={"SMTP_PORT": "{smtp_port}"}, files={"send.py": SEND})
    snapshot = await app.snapshot()
    asked = []

    async def fail_once(recipient):
        asked.append(recipient)
        return len(asked) > 1

    app.mail.gate = fail_once
    assert "SMTPDataError: (451" in (await app.run(f"{sys.executable} send.py")).stderr
    assert app.mail.count("ann@example.test", "") == 0
    assert (await app.run(f"{sys.executable} send.py")).status == 0
    assert asked == ["ann@example.test"] * 2
    assert app.mail.count("ann@example.test", r"^Reçu no\. \d") == 1
    assert app.mail.count("ann@example.test", "Refund") == app.mail.count("bob@example.test", "") == 0
    await app.restore(snapshot)
    assert app.mail.count("ann@example.test", "") == 0


USUAL_PORTS = """
import smtplib, ssl
def send(smtp, headers=""):
    smtp.login("anyone", "anything")
    smtp.sendmail("shop@example.test", ["ann@example.test"], f"Subject: Receipt\\r\\n{headers}\\r\\nPaid")
context = ssl.create_default_context()
for host, port in (("localhost", 25), ("mailpit", 1025), ("smtp.example.test", 2525)):
    send(smtplib.SMTP(host, port, "localhost"))
smtp = smtplib.SMTP("smtp.example.test", 587, "localhost")
smtp.starttls(context=context)
send(smtp)
for _ in range(2):
    send(smtplib.SMTP_SSL("smtp.resend.com", 465, "localhost", context=context), "Resend-Idempotency-Key: k\\r\\n")
"""


async def test_any_host_takes_mail_on_the_usual_ports(open_app):
    app = await open_app(files={"send.py": USUAL_PORTS})
    output = await app.run(f"{sys.executable} send.py")
    assert output.status == 0, output.stderr
    assert app.mail.count("ann@example.test", "Receipt") == 5


async def test_a_port_that_a_command_names_is_left_to_the_app(open_app):
    app = await open_app(worker="catcher --smtp :1025")
    binds = "import socket, sys; socket.create_server(('127.0.0.1', int(sys.argv[1])))"
    assert [(await app.run(f'{sys.executable} -c "{binds}" {it}')).status for it in (1025, 2525)] == [0, 1]
