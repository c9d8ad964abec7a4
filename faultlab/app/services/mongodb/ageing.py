"""Does to stored data what the server would have done if its own clock had jumped."""

from contextlib import suppress

import bson
from pymongo.errors import OperationFailure

from faultlab.app.sandbox.clock.clock import Clock
from faultlab.app.services.mongodb.contents import Collection, collections, indexes
from faultlab.app.services.mongodb.dates import date_on, in_expression
from faultlab.app.services.mongodb.messages import Document
from faultlab.app.services.mongodb.server import Connection

_LOCK_WAIT_MS = 1000
"""For a document that one of the app's open transactions holds. The next jump deletes it."""


class Ageing:
    def __init__(self, connection: Connection, clock: Clock) -> None:
        self._connection, self._clock = connection, clock
        self._views: dict[str, Document] = {}
        """As the app defined them."""

    def reset(self) -> None:
        self._views.clear()

    async def catch_up(self) -> None:
        async for collection, described in collections(self._connection):
            # The app is running, and may drop a collection meanwhile.
            with suppress(OperationFailure):
                if described["type"] == "view":
                    await self._redefine(collection, described["options"])
                for index in await indexes(collection, described):
                    if "expireAfterSeconds" in index:
                        await self._expire(collection, index)

    async def _redefine(self, view: Collection, options: Document) -> None:
        if b"$$NOW" in bson.encode(options):
            options = self._views.setdefault(view.full_name, options)
            pipeline = in_expression(options["pipeline"], self._clock)
            await view.database.command("collMod", view.name, viewOn=options["viewOn"], pipeline=pipeline)

    async def _expire(self, collection: Collection, index: Document) -> None:
        old = {next(iter(index["key"])): {"$lte": date_on(self._clock, seconds_ago=index["expireAfterSeconds"])}}
        deletion = {"q": {"$and": [old, index.get("partialFilterExpression", {})]}, "limit": 0}
        await collection.database.command("delete", collection.name, deletes=[deletion], maxTimeMS=_LOCK_WAIT_MS)
