"""A search for measurements that need very many like trials."""

from faultlab.engine import Run

WEBHOOK_FAULTS = ("duplicate", "duplicate_later", "new_event_id", "reverse", "swap", "late")


class RunWithoutLives(Run):
    """A life costs as much as ten other trials."""

    end_of_lives = 0
