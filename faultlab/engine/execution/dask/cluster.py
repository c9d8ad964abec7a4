"""The connection to a Dask scheduler."""

import asyncio
import logging
import time
import warnings
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

from faultlab import waits
from faultlab.app.fingerprint import digest
from faultlab.errors import UsageError


class ClusterError(Exception):
    pass


class Cluster:
    def __init__(self, client: Any) -> None:
        self._client = client

    async def slots(self) -> int:
        """How many tasks can run at once. Waits a while for a first worker."""
        deadline = time.monotonic() + waits.WITHOUT_WORKERS
        try:
            while not (count := sum((await self._client.nthreads()).values())):
                if time.monotonic() > deadline:
                    raise ClusterError(f"it has had no worker for {waits.WITHOUT_WORKERS} s")
                await asyncio.sleep(waits.CLUSTER_POLL)
        except (OSError, AttributeError, RuntimeError) as error:
            raise ClusterError("the connection to it was lost") from error
        return int(count)

    def share(self, value: object) -> object:
        """An argument that each worker fetches once. Unlike scattered data, it outlives any worker."""
        with warnings.catch_warnings(action="ignore"):
            return self._client.submit(_same, [value], pure=False)

    async def call(self, function: Callable[..., Any], *arguments: object) -> Any:
        """Dask runs it again if its worker is lost, and gives one result. Raises ClusterError."""
        future = self._client.submit(function, *arguments, pure=False)
        result = asyncio.ensure_future(future)
        try:
            while not (await asyncio.wait([result], timeout=waits.CLUSTER_POLL))[0]:
                await self.slots()
            if result.cancelled():
                raise ClusterError("it cancelled the work")
            if error := result.exception():
                raise ClusterError(str(error) or type(error).__name__) from error
            return result.result()
        finally:
            result.cancel()

    async def on_each_worker(self, function: Callable[..., Any], *arguments: object) -> None:
        with suppress(Exception):
            await asyncio.wait_for(self._client.run(function, *arguments, on_error="ignore"), waits.SCHEDULER)

    async def check_workers(self) -> None:
        """Another release would try other things, and its scores would not compare."""
        await self.slots()
        for worker, found in (await self._client.run(_release, on_error="return")).items():
            if found != _release():
                raise ClusterError(f"the worker {worker} does not have this same faultlab")


@asynccontextmanager
async def connect(address: str) -> AsyncIterator[Cluster]:
    """Raises UsageError."""
    try:
        from distributed import Client
    except ImportError:
        raise UsageError("--scheduler needs faultlab's dask extra: install faultlab[dask].") from None
    logging.getLogger("distributed").setLevel(logging.CRITICAL)
    try:
        client = await Client(address, asynchronous=True, timeout=waits.SCHEDULER, set_as_default=False)
    except (OSError, ValueError) as error:
        raise UsageError(
            f"--scheduler {address}: {error}. Give the address that `dask scheduler` prints, as tcp://HOST:PORT."
        ) from None
    try:
        cluster = Cluster(client)
        try:
            await cluster.check_workers()
        except (ClusterError, ImportError) as error:
            mend = f"Install the same faultlab on each machine, and run `dask worker {address} --nthreads 1` there."
            raise UsageError(f"--scheduler {address}: {error}. {mend}") from None
        yield cluster
    finally:
        await client.close()


def _same(boxed: list[object]) -> object:
    return boxed[0]


@cache
def _release() -> str:
    return digest(Path(__file__).parents[3], skip={"__pycache__", "_environments"})
