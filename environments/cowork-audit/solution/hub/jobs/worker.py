"""Runs queued jobs, one at a time. A job is tried until it succeeds."""

import logging
import sqlite3
import time
from collections.abc import Callable

from hub import locks, settings
from hub.jobs import queue
from hub.mail import sending
from hub.memberships import sync
from hub.passes import orders
from hub.payments import events, refunds, reversals
from hub.rooms import charging

log = logging.getLogger(__name__)

HANDLERS: dict[str, Callable[[str], None]] = {
    "booking.charge": charging.settle,
    "customer.sync": sync.sync_customer,
    "events.replay": events.replay,
    "mail.send": sending.send,
    "order.sync": orders.sync,
    "payment.review": reversals.review_payment,
    "refund.send": refunds.send,
}


def run_next() -> bool:
    """False if nothing is due."""
    job = queue.take()
    if job is None:
        return False
    try:
        HANDLERS[job["kind"]](job["subject"])
    except Exception as error:
        log.warning("%s %s failed: %r", job["kind"], job["subject"], error)
        queue.note_failure(job, error)
    else:
        queue.finish(job)
    return True


def work() -> None:
    # During a deploy the new worker waits here for the old one to stop.
    with locks.held("worker"):
        while True:
            try:
                busy = run_next()
            except sqlite3.Error as error:
                log.warning("The queue is unavailable: %r", error)
                busy = False
            if not busy:
                time.sleep(settings.WORKER_POLL_SECONDS)
