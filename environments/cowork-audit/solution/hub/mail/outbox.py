"""Mail is written here with the change that it tells of, and the worker sends it."""

from hub import clock, db
from hub.jobs import queue
from hub.mail import templates


def post(template: str, about: str, to: str, **values: object) -> None:
    """Each template is sent once for each `about`."""
    key = f"{template}:{about}"
    if db.row("select 1 from outbox where id = ?", key):
        return
    subject, body = templates.render(template, values)
    with db.transaction():
        if db.insert_new("outbox", id=key, recipient=to, subject=subject, body=body, created_at=clock.now()):
            queue.enqueue("mail.send", key)
