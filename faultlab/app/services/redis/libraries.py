"""What the common queue libraries write for themselves.

Putting a job on a queue is the app's doing, and may fail. Taking, acknowledging, retrying and all other bookkeeping
is the library's: it runs on timers, and an app can do nothing about a fault in it.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from faultlab.app.services.redis.resp import Command

_WORKERS_KEY = re.compile(
    rb"(?:\A|[:_.}-])unacked(?:_index|_mutex)?\Z|(?:\A|:)redbeat:"  # Celery
    rb"|\brq\}?:(?:workers?|wip|executions?|scheduler|scheduler-lock|cron_\w+)(?::|\Z)"  # RQ
    rb"|\Aarq:(?:in-progress|retry|result|abort)\b"  # arq
    rb"|\Aprocesses\Z|\Astat:(?:processed|failed)\b"  # Sidekiq
)
_OWN_KEY = re.compile(
    rb"_kombu\.|celery-task(?:set)?-meta-|chord-unlock-|\.pidbox|celeryev"  # Celery
    rb"|\brq\}?:(?!queue:(?!.*:intermediate\Z)|scheduled:)"  # RQ
    rb"|\A\{?bull\}?:"  # Bull and BullMQ, outside their scripts
    rb"|\Aarq:job:|:health-check\Z"  # arq
    rb"|\A(?:queues|retry|dead)\Z|\A[jh]\||:[0-9a-f]{12}(?::work|:workers|-signals)\Z"  # Sidekiq
)
_SCHEDULES = re.compile(rb"\brq\}?:scheduled:|\Aarq:queue|\Aschedule\Z")
_JOB = re.compile(rb'"(?:delivery_tag|jid|actor_name)":')
_RETRIED = re.compile(rb'"retries": ?[1-9]|"retry_count": ?\d|"redelivered": ?true')
_DELIVERY_TAG = re.compile(rb'"delivery_tag": ?"([^"]+)"')


@dataclass(frozen=True)
class Write:
    name: bytes
    """The command's, in capitals."""
    command: Command
    keys: Sequence[bytes]
    script: bytes | None = None


def is_a_workers(write: Write) -> bool:
    """Then so is the rest of its transaction, even a push that puts a job back."""
    if write.name == b"ZREM" and _SCHEDULES.search(write.keys[0]):
        return True
    if any(map(_WORKERS_KEY.search, write.keys)):
        return True
    may_push = write.script is not None or write.name in (b"LPUSH", b"RPUSH", b"ZADD")
    return may_push and any(_JOB.search(it) and _RETRIED.search(it) for it in write.command[2:])


def subject(write: Write) -> bytes | None:
    """The key by which to name it, which may be empty. None if it is bookkeeping."""
    script, keys = write.script or b"", write.keys
    if b"local rcall = redis.call" in script:
        # Of Bull's and BullMQ's scripts, only those that add a job or a schedule draw from the counter of ids.
        counters = [key.removesuffix(b":id") for key in keys if key.endswith(b":id")]
        return counters[0] if counters and not any(key.endswith(b":repeat") for key in keys) else None
    if b"__heartbeats__" in script and keys:
        # Dramatiq has one script, whose arguments begin with a verb, the time and the queue.
        arguments = write.command[3 + len(keys) :]
        return keys[0] + b":" + arguments[2] if arguments[:1] == [b"enqueue"] and len(arguments) > 2 else None
    return next((key for key in keys if not _OWN_KEY.search(key)), None) if keys else b""


def mark_of_job(queue: bytes, item: bytes) -> bytes | None:
    """If a worker records such an item just after popping it: what `mark_recorded` will then give."""
    if tag := b'"task"' in item and _DELIVERY_TAG.search(item):
        return tag[1]
    prefix, is_rq, _ = queue.partition(b"rq:queue:")
    return prefix + b"rq:job:" + item if is_rq else None


def mark_recorded(name: bytes, command: Command) -> bytes | None:
    """Of the job that this command makes safe from a crash."""
    if name != b"HSET" or len(command) < 4:
        return None
    if command[1].endswith(b"unacked"):
        return command[2]
    return command[1] if b"started" in command[3::2] else None


def is_settled_by_next_command(queue: bytes) -> bool:
    """Celery keeps a connection for popping, and asks for more only when it has dealt with the last."""
    return b"rq:queue:" not in queue
