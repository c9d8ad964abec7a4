"""SQLite, or a row in MySQL, stays locked for longer than the app waits."""

from dataclasses import dataclass

from faultlab.app import Action
from faultlab.faults.services.write_fails import WriteFails


@dataclass(frozen=True)
class DatabaseBusy(WriteFails):
    kind = "database_busy"
    title = "A locked database"
    action = Action.BUSY
