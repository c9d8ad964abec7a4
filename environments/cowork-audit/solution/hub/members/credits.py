"""The ledger of room credits. Each entry has a source, and a source counts once."""

from hub import clock, db
from hub.db import Row


def balance(member_id: str) -> int:
    return int(db.value("select coalesce(sum(credits), 0) from credit_entries where member_id = ?", member_id))


def recorded(source: str) -> bool:
    return db.row("select 1 from credit_entries where source = ?", source) is not None


def record(member_id: str, source: str, credits: int, note: str) -> None:
    db.insert_new(
        "credit_entries",
        member_id=member_id,
        source=source,
        credits=credits,
        note=note,
        created_at=clock.now(),
    )


def history(member_id: str) -> list[Row]:
    query = "select credits, note, created_at from credit_entries where member_id = ? and credits != 0 order by id"
    return db.rows(query, member_id)
