"""A worker's side: a copy of the app that stays warm between batches. It runs in the worker's own event loop."""

import asyncio
import tempfile
from collections import defaultdict
from contextlib import AsyncExitStack
from dataclasses import dataclass
from pathlib import Path

from faultlab.app import AppError
from faultlab.engine.fleet.shipment import Shipment
from faultlab.engine.plan import Plan
from faultlab.engine.pool import Pool
from faultlab.engine.trial import Outcome

# A run that was killed cannot say that it has ended.
_IDLE_SECONDS = 120


@dataclass(frozen=True)
class Batch:
    outcomes: list[Outcome]
    broke_after: list[Plan]
    gaps: list[str]


class _Outpost:
    pool: Pool
    expiry: asyncio.Task[None]

    def __init__(self) -> None:
        self.cleanup = AsyncExitStack()

    async def open(self, shipment: Shipment) -> None:
        from distributed import get_worker

        folder = self.cleanup.enter_context(tempfile.TemporaryDirectory(dir=get_worker().local_directory))
        manifest = await asyncio.to_thread(shipment.unpack, Path(folder).resolve())
        self.pool = Pool(self.cleanup, manifest, None, lambda _: None)
        self.pool.habits = shipment.habits
        lab = await self.pool.open_lab()
        if shipment.isolated and not lab.app.isolated:
            raise AppError(f"a worker cannot confine the app to loopback: {lab.app.why_not_isolated}")
        await self.pool.begin(lab)
        if not await self.pool.benches[0].is_sound(shipment.canary):
            raise AppError("the plainest story fails on a worker", lab.app.log.tail())


_idle: dict[str, list[_Outpost]] = defaultdict(list)


async def run_batch(shipment: Shipment, plans: list[Plan]) -> Batch:
    outpost = _idle[shipment.id].pop() if _idle[shipment.id] else _Outpost()
    try:
        if hasattr(outpost, "expiry"):
            outpost.expiry.cancel()
        else:
            await outpost.open(shipment)
        pool = outpost.pool
        outcomes: list[Outcome] = []

        async def run(plan: Plan) -> None:
            outcomes.append(await pool.run(plan, "sweep", canary=shipment.canary))

        await pool.each(plans, run)
        await pool.review()
    except BaseException as error:
        await outpost.cleanup.aclose()
        if isinstance(error, AppError):
            raise RuntimeError(f"{error.message} {error.output[-300:]}".strip()) from None
        raise
    broke_after, pool.broke_after = pool.broke_after, []
    _idle[shipment.id].append(outpost)
    outpost.expiry = asyncio.create_task(_expire(shipment.id, outpost))
    return Batch(outcomes, broke_after, pool.benches[0].lab.take_gaps())


async def _expire(id: str, outpost: _Outpost) -> None:
    await asyncio.sleep(_IDLE_SECONDS)
    _idle[id].remove(outpost)
    await outpost.cleanup.aclose()


async def close(id: str) -> None:
    for outpost in _idle.pop(id, []):
        outpost.expiry.cancel()
        await outpost.cleanup.aclose()
