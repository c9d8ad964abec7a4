"""Starts one copy's mongod, as a replica set of one member, since only a replica set has transactions."""

import asyncio
from pathlib import Path
from typing import Any
from urllib.parse import quote

from pymongo import AsyncMongoClient

from faultlab import waits
from faultlab.app.sandbox.sandbox import Sandbox
from faultlab.app.services.local_server import LocalServer
from faultlab.app.services.mongodb.app_settings import USUAL_SET_NAME
from faultlab.app.services.programs import find_program

Connection = AsyncMongoClient[Any]

_OPTIONS = (
    f"--replSet={USUAL_SET_NAME}",
    "--nounixsocket",
    "--quiet",
    "--oplogSize=50",
    "--wiredTigerCacheSizeGB=0.25",
    # Only the app is ever killed, so nothing needs to reach the disk.
    "--wiredTigerEngineConfigString=log=(file_max=2MB,prealloc=false),checkpoint_sync=false,transaction_sync=(method=none)",
    "--setParameter=diagnosticDataCollectionEnabled=false",
    # The usual 5 ms would fail transactions only because this machine is busy.
    "--setParameter=maxTransactionLockRequestTimeoutMillis=3000",
)


def find_mongod() -> Path:
    install = "conda install -c conda-forge mongodb, or brew install mongodb/brew/mongodb-community"
    return find_program("mongod", server="MongoDB", install=install, folders=["/opt/homebrew/opt/mongodb*/bin"])


async def start_server(sandbox: Sandbox) -> tuple[Path, Connection]:
    """Its socket, which is the only way in, and faultlab's own connection."""
    program = find_mongod()
    server = await LocalServer.open(sandbox, "MongoDB")
    path, data = server.folder / "mongod.sock", server.folder / "data"
    data.mkdir()
    server.give(data)

    async def is_listening() -> bool:
        try:
            (await asyncio.open_unix_connection(path))[1].close()
        except OSError:
            return False
        return True

    # See dates.py.
    real_time = dict.fromkeys(sandbox.clock.server_variables(), "")
    await server.start(
        program, f"--dbpath={data}", f"--bind_ip={path}", *_OPTIONS, is_ready=is_listening, env=real_time
    )
    async with _connect(path) as first, asyncio.timeout(waits.SERVER_START):
        settings = {"_id": USUAL_SET_NAME, "members": [{"_id": 0, "host": str(path)}]}
        await first.admin.command("replSetInitiate", settings | {"writeConcernMajorityJournalDefault": False})
        while not (await first.admin.command("hello"))["isWritablePrimary"]:
            await asyncio.sleep(waits.PROCESS_POLL)
    # The first one still remembers a server with no replica set.
    connection = _connect(path)
    sandbox.cleanup.push_async_callback(connection.close)
    return path, connection


def _connect(path: Path) -> Connection:
    return AsyncMongoClient(
        f"mongodb://{quote(str(path), safe='')}",
        directConnection=True,
        serverMonitoringMode="poll",
        serverSelectionTimeoutMS=waits.QUERY * 1000,
        socketTimeoutMS=waits.SERVER_DUMP * 1000,
        datetime_conversion="DATETIME_MS",
        unicode_decode_error_handler="replace",
        w=1,
    )
