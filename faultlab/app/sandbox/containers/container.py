"""One copy's container. It has no network, and lasts as long as the supervisor in it.

The supervisor starts and kills the commands as it does anywhere, and hands out sockets on the container's loopback.
When faultlab ends, however it ends, so does the supervisor, and the engine removes the container.
"""

import asyncio
import os
import socket
from contextlib import AsyncExitStack, suppress
from pathlib import Path
from typing import Any, Self

from faultlab import waits
from faultlab.app.errors import AppError
from faultlab.app.processes.environment import SHIMS
from faultlab.app.processes.supervisor import Supervisor
from faultlab.app.sandbox.containers.client import connected, mount
from faultlab.app.sandbox.containers.image import PYTHON, Image
from faultlab.app.sandbox.hosts.names import RESOLV_CONF
from faultlab.app.sandbox.trust import TRUST_FOLDER
from faultlab.errors import UsageError

_SCRIPT = f'exec {PYTHON} -I -S -X utf8 "$0" "$1/handover" 2>"$1/supervisor.log"'
_NEEDS = "--docker needs a Linux engine on this machine that can mount TMPDIR, and an image with /bin/sh."


class Container:
    supervisor: Supervisor

    def __init__(self, image: Image, folder: Path) -> None:
        self.image = image
        self._folder = folder
        self._cleanup = AsyncExitStack()

    @classmethod
    async def open(cls, image: Image) -> Self:
        """Raises UsageError."""
        # A mounted folder cannot be removed from inside, so a supervisor out here owns it.
        outside = await Supervisor.open(isolate=False)
        container = cls(image, outside.folder)
        container._cleanup.push_async_callback(outside.close)
        try:
            await container._start()
        except BaseException:
            await container.close()
            raise
        return container

    async def close(self) -> None:
        await self._cleanup.aclose()

    def create(self, api: Any) -> None:
        security = " ".join(api.info().get("SecurityOptions") or ())
        (resolver := self._folder / "resolv.conf").write_text(RESOLV_CONF)
        (trust := self._folder / TRUST_FOLDER).mkdir(exist_ok=True)
        host = {
            "NetworkMode": "none",
            "AutoRemove": True,
            "Mounts": [
                mount(self._folder, read_only=False),
                mount(SHIMS.parents[1], read_only=True),
                mount(resolver, read_only=True) | {"Target": "/etc/resolv.conf"},
                mount(trust, read_only=True) | {"Target": "/etc/ssl/certs"},
            ],
            # For the name server, and for ports 80 and 443.
            "Sysctls": {"net.ipv4.ip_unprivileged_port_start": "0"},
            # SELinux would refuse the mounts and the sockets, and remapped ids would own the files.
            "SecurityOpt": ["label=disable"],
            **({"UsernsMode": "host"} if "name=userns" in security else {}),
        }
        api.create_container(
            self.image.id,
            name=self._folder.name,
            entrypoint=["/bin/sh", "-c", _SCRIPT],
            command=[str(Path(__file__).with_name("entry.py")), str(self._folder)],
            # A rootless engine's root is the caller.
            user="0:0" if "name=rootless" in security else f"{os.geteuid()}:{os.getegid()}",
            # For the supervisor alone, whose C library is not the image's.
            environment={"LD_PRELOAD": ""},
            healthcheck={"Test": ["NONE"]},
            host_config=host,
        )

    def written(self) -> set[str]:
        """What it holds that its image does not, and so no other copy has. Blocks."""
        with connected("--docker", waits.CONTAINER) as api:
            paths = {Path(change["Path"]) for change in api.diff(self._folder.name) or ()}
        ends = paths - {path.parent for path in paths}
        return {str(path) for path in ends if "__pycache__" not in path.parts}

    async def _start(self) -> None:
        with socket.socket(socket.AF_UNIX) as listener:
            listener.bind(str(self._folder / "handover"))
            listener.listen()
            listener.setblocking(False)
            launch = asyncio.create_task(asyncio.to_thread(self._launch))
            self._cleanup.push_async_callback(asyncio.to_thread, self.remove)
            # A thread cannot be cancelled, and must not make the container after it has been removed.
            self._cleanup.push_async_callback(lambda: asyncio.gather(launch, return_exceptions=True))
            await asyncio.shield(launch)
            try:
                with await self._accept(listener) as handover:
                    self.supervisor = await Supervisor.open(isolate=True, handover=handover)
            except (AppError, OSError):
                log = self._folder / "supervisor.log"
                printed = log.read_text(errors="replace").strip().rpartition("\n")[2] if log.exists() else ""
                why = printed or "it printed nothing"
                raise UsageError(f"The container did not connect to faultlab ({why}). {_NEEDS}") from None
        self.supervisor.folder = self._folder

    def _launch(self) -> None:
        with connected("--docker", waits.CONTAINER) as api:
            try:
                self.create(api)
                api.start(self._folder.name)
            except OSError as error:
                raise UsageError(f"The container did not start: {error}\n{_NEEDS}") from None

    async def _accept(self, listener: socket.socket) -> socket.socket:
        loop = asyncio.get_running_loop()
        deadline = loop.time() + waits.CONTAINER
        while loop.time() < deadline:
            await asyncio.sleep(waits.CONTAINER_POLL)
            with suppress(BlockingIOError):
                return listener.accept()[0]
            if not await asyncio.to_thread(self._is_running):
                break
        raise ConnectionError

    def _is_running(self) -> bool:
        with connected("--docker", waits.CONTAINER) as api, suppress(OSError):
            return bool(api.inspect_container(self._folder.name)["State"]["Running"])
        return False

    def remove(self) -> None:
        # The engine may be removing it already.
        with suppress(UsageError), connected("--docker", waits.CONTAINER) as api:
            api.remove_container(self._folder.name, v=True, force=True)
