"""Puts the new list on sale. Every later look at a membership then applies the rules to it."""

from hub import clock, db
from hub.jobs import queue


def happened_at() -> int | None:
    at: int | None = db.value("select at from price_launch")
    return at


def run() -> None:
    with db.transaction():
        db.insert_new("price_launch", id=1, at=clock.now())
        db.execute("update prices set on_sale = 0 where successor is not null")
        db.execute("update prices set on_sale = 1 where successor is null")
        members = db.rows("select stripe_customer from members where stripe_customer is not null")
        for member in members:
            queue.enqueue("customer.sync", member["stripe_customer"])
    print(f"The new list is on sale. The worker is going through {len(members)} members.")
