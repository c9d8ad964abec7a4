"""Applies the numbered files in migrations/ that the database has not had yet."""

from pathlib import Path

from hub import db

FOLDER = Path(__file__).parent.parent / "migrations"


def apply() -> None:
    connection = db.connection()
    connection.execute("pragma journal_mode = wal")
    connection.execute("create table if not exists schema_migrations (number integer primary key)")
    done = {row["number"] for row in db.rows("select number from schema_migrations")}
    for path in sorted(FOLDER.glob("*.sql")):
        number = int(path.name.partition("_")[0])
        if number in done:
            continue
        script = path.read_text("utf-8")
        connection.executescript(f"begin;\n{script}\ninsert into schema_migrations values ({number});\ncommit;")
        print(f"Applied {path.name}")
