"""Saves and restores all that the app keeps in MongoDB: collections, views, their options, indexes and documents."""

from collections.abc import AsyncIterator
from itertools import islice
from pathlib import Path
from typing import Any

import bson
from pymongo.asynchronous.collection import AsyncCollection

from faultlab.app.services.mongodb.messages import RAW, Document
from faultlab.app.services.mongodb.server import Connection

Collection = AsyncCollection[Any]

_THE_SERVERS_OWN = ("local", "config")
_LIST = "collections.bson"
_BATCH = 1000


async def collections(connection: Connection, name: str | None = None) -> AsyncIterator[tuple[Collection, Document]]:
    """The app's, in whichever databases it used, each with the server's description of it."""
    wanted = {"name": name or {"$regex": r"^(?!system\.)"}}
    for database_name in await connection.list_database_names():
        if database_name not in _THE_SERVERS_OWN:
            database = connection.get_database(database_name, RAW)
            for described in await (await database.list_collections(filter=wanted)).to_list():
                yield database[described["name"]], described


async def indexes(collection: Collection, described: Document) -> list[Document]:
    if described["type"] == "view":
        return []
    listed = await collection.database.command("listIndexes", collection.name, codec_options=RAW)
    return sorted(listed["cursor"]["firstBatch"], key=lambda it: it["name"])


async def save(connection: Connection, folder: Path) -> None:
    folder.mkdir(parents=True)
    entries: list[bytes] = []
    async for collection, described in collections(connection):
        with (folder / f"{len(entries)}.bson").open("wb") as file:
            if described["type"] != "view":
                async for document in collection.find():
                    file.write(document.raw)
        entries.append(bson.encode(await _entry(collection, described)))
    (folder / _LIST).write_bytes(b"".join(entries))


async def restore(connection: Connection, folder: Path) -> None:
    """Touches only what has changed, since making a collection or an index is slow."""
    saved = {(it["database"], it["name"]): it for it in bson.decode_all((folder / _LIST).read_bytes(), RAW)}
    present, unchanged = set(), set()
    async for collection, described in collections(connection):
        place = (collection.database.name, collection.name)
        then = saved.get(place)
        now = then and RAW.document_class(bson.encode(await _entry(collection, described)), RAW)
        if not (then and now and then["shape"] == now["shape"]) or described["type"] == "timeseries":
            await collection.drop()
        elif then["hash"] == now["hash"]:
            unchanged.add(place)
        elif described["options"].get("capped"):
            await collection.drop()
        else:
            await collection.delete_many({})
            present.add(place)
    for number, (place, entry) in enumerate(saved.items()):
        collection = connection.get_database(place[0], RAW)[place[1]]
        if place not in present | unchanged:
            await _create(collection, entry["shape"])
        if place not in unchanged:
            with (folder / f"{number}.bson").open("rb") as file:
                documents = bson.decode_file_iter(file, RAW)
                while batch := list(islice(documents, _BATCH)):
                    await collection.insert_many(batch, bypass_document_validation=True)


async def _entry(collection: Collection, described: Document) -> Document:
    shape = {"options": described["options"], "indexes": await indexes(collection, described)}
    hashes = {}
    if described["type"] == "collection":
        hashes = (await collection.database.command("dbHash", collections=[collection.name]))["collections"]
    place = {"database": collection.database.name, "name": collection.name}
    return {**place, "shape": shape, "hash": hashes.get(collection.name)}


async def _create(collection: Collection, shape: Document) -> None:
    options = dict(shape["options"])
    if "granularity" in options.get("timeseries", ()):
        # The server works this out itself.
        options["timeseries"] = {key: it for key, it in options["timeseries"].items() if key != "bucketMaxSpanSeconds"}
    await collection.database.command({"create": collection.name, **options})
    if own := [it for it in shape["indexes"] if it["name"] != "_id_" and not it.get("clustered")]:
        await collection.database.command("createIndexes", collection.name, indexes=own)
