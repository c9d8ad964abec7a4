"""The job queue. A job names something to bring up to date, so running one again does no harm."""

import time

from hub import clock, db
from hub.db import Row

FIRST_PAUSE = 0.25
LONGEST_PAUSE = 2 * clock.MINUTE


def enqueue(kind: str, subject: str, delay: float = 0) -> None:
    """Call it in the transaction that makes the job necessary. A burst of like jobs becomes one."""
    db.insert_new("jobs", kind=kind, subject=subject, run_at=time.time() + delay, created_at=clock.now())


def take() -> Row | None:
    """The job that has been due for longest. It is put off first, so it comes again if it fails or the worker dies."""
    job = db.row("select * from jobs where run_at <= ? order by run_at, id limit 1", time.time())
    if job is None:
        return None
    pause = min(FIRST_PAUSE * 2 ** min(job["attempts"], 16), LONGEST_PAUSE)
    db.update("jobs", job["id"], attempts=job["attempts"] + 1, run_at=time.time() + pause)
    return job


def finish(job: Row) -> None:
    db.execute("delete from jobs where id = ?", job["id"])


def note_failure(job: Row, error: Exception) -> None:
    db.update("jobs", job["id"], last_error=repr(error)[:500])


def waiting() -> list[Row]:
    return db.rows("select id, kind, subject, attempts, last_error, created_at from jobs order by id")


def hurry(job_id: int) -> None:
    job = db.one("job", "select id from jobs where id = ?", job_id)
    db.update("jobs", job["id"], run_at=time.time())
