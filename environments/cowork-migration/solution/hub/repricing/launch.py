"""Puts the new list on sale. Every later look at a membership then applies the rules to it."""

from hub import db
from hub.jobs import queue


def has_happened() -> bool:
    return db.row("select 1 from prices where on_sale and successor is null") is not None


def run() -> None:
    with db.transaction():
        db.execute("update prices set on_sale = 0 where successor is not null")
        db.execute("update prices set on_sale = 1 where successor is null")
        members = db.rows("select stripe_customer from members where stripe_customer is not null")
        for member in members:
            queue.enqueue("customer.sync", member["stripe_customer"])
    print(f"The new list is on sale. The worker is going through {len(members)} members.")
