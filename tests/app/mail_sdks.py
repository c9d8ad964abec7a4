"""The mail services' own SDKs."""

from tests.support.installs import node_modules, python_env


def python():
    pins = ("resend==2.51.0", "sendgrid==6.12.5", "postmark-python==0.4.0", "mailgun==1.10.0", "brevo-python==5.1.0")
    return python_env(*pins, "boto3==1.44.5") / "python"


def node():
    return node_modules(
        {
            "@aws-sdk/client-ses": "3.1179.0",
            "@aws-sdk/client-sesv2": "3.1193.0",
            "@getbrevo/brevo": "6.0.3",
            "@sendgrid/mail": "8.1.6",
            "mailgun.js": "14.0.1",
            "nodemailer": "11.4.1",
            "postmark": "5.1.0",
            "resend": "6.45.0",
        }
    )
