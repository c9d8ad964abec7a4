"""Settings, all from the environment."""

import os
from pathlib import Path

SPACE_NAME = "Millrace Works"
CURRENCY = "usd"

DATABASE_PATH = Path(os.environ["DATABASE_PATH"])
PUBLIC_URL = os.environ.get("PUBLIC_URL", "http://localhost:8000").rstrip("/")

STAFF_TOKEN = os.environ.get("STAFF_TOKEN", "")
DOOR_TOKEN = os.environ.get("DOOR_TOKEN", "")
PASSWORD_METHOD = os.environ.get("PASSWORD_METHOD", "scrypt")

STRIPE_SECRET_KEY = os.environ.get("STRIPE_SECRET_KEY", "")
STRIPE_WEBHOOK_SECRET = os.environ.get("STRIPE_WEBHOOK_SECRET", "")

SMTP_HOST = os.environ.get("SMTP_HOST", "127.0.0.1")
SMTP_PORT = int(os.environ.get("SMTP_PORT", "25"))
MAIL_FROM = f"{SPACE_NAME} <hello@millrace.example>"
FRONT_DESK = "desk@millrace.example"

WORKER_POLL_SECONDS = float(os.environ.get("WORKER_POLL_SECONDS", "0.04"))
