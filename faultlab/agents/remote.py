"""One run of an agent on a Dask worker, in a process of its own, as a batch of one."""

import asyncio
import json
import sys
import tempfile
from pathlib import Path

from faultlab.agents import adapters, records
from faultlab.agents.records import Record
from faultlab.agents.settings import Settings
from faultlab.engine import Cluster, ClusterError

_Scripts = dict[Path, tuple[bytes, int]]


async def attempt(cluster: Cluster, settings: Settings, blank: Record) -> Record:
    """Model keys are not sent: a worker uses its own."""
    alone = {"environments": [blank.environment], "first_run": blank.run, "runs": blank.run, "scheduler": None}
    here, files = Path.cwd(), adapters.script_of(settings.command or "")[1]
    scripts = {it.relative_to(here): (it.read_bytes(), it.stat().st_mode) for it in files if _is_under(it, here)}
    try:
        record: Record = await cluster.call(_on_worker, settings.model_copy(update=alone), scripts)
    except ClusterError as error:
        blank.leave_unscored(f"It could not be run on the scheduler: {error}")
        return blank
    return record


def _is_under(file: Path, folder: Path) -> bool:
    return file.is_relative_to(folder) and ".." not in file.parts


async def _on_worker(settings: Settings, scripts: _Scripts) -> Record:
    from distributed import get_worker

    with tempfile.TemporaryDirectory(dir=get_worker().local_directory) as temporary:
        folder, file = Path(temporary, "caller"), Path(temporary, "records.json")
        folder.mkdir()
        for name, (content, mode) in scripts.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content)
            (folder / name).chmod(mode)
        order = {"env": {}, "settings": settings.model_copy(update={"file": file}).model_dump(mode="json")}
        pipe, nowhere = asyncio.subprocess.PIPE, asyncio.subprocess.DEVNULL
        command = (sys.executable, "-Pm", "faultlab.agents.batch_main")
        process = await asyncio.create_subprocess_exec(*command, cwd=folder, stdin=pipe, stdout=nowhere, stderr=pipe)
        assert process.stdin and process.stderr
        try:
            process.stdin.write(json.dumps(order).encode() + b"\n")
            errors = await process.stderr.read()
        finally:
            process.stdin.close()
            await process.wait()
        if not file.exists():
            raise RuntimeError(errors.decode(errors="replace").strip()[-500:] or "the run left no record")
        return records.load(file)[0]
