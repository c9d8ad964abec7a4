"""Runs every six hours, and by hand after an outage."""

from hub.jobs import queue


def run() -> None:
    queue.enqueue("events.replay", "undelivered")
