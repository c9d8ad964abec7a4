"""One copy's clock. It runs at the usual speed, and can be put forward.

A preloaded library moves the date. The shims move the timers of Python and Node, and their date where it is not.
"""

import asyncio
import math
import mmap
import time
from collections.abc import Mapping

from faultlab.app.processes.supervisor import Supervisor
from faultlab.app.sandbox.clock import activity, library, real_time

# A shim trusts what it last read for 5 ms.
_SHIMS_NOTICE = 0.006
_SIZE = 8


class Clock:
    def __init__(self, supervisor: Supervisor, *, in_container: bool = False) -> None:
        self._supervisor, self._in_container = supervisor, in_container
        self.folder = supervisor.folder / "clock"
        """The app and its servers must be able to read it. Confined code must not write there."""
        self.folder.mkdir()
        self.folder.chmod(0o755)
        self._for_library, self._for_shims = self.folder / "date", self.folder / "offsets"
        self._for_library.write_bytes(bytes(_SIZE))
        self._for_library.chmod(0o644)
        self.why_servers_stay = library.install(self.folder)
        """Why programs other than Python and Node, such as the databases, keep the real time."""
        # Never reset: the fork server outlives the app, and its monotonic clock may not go back.
        self._waited = 0
        self.reset()

    def now(self) -> float:
        return time.time() + self.ahead

    def reset(self) -> None:
        """Back to the real time. Only while none of the app's processes runs."""
        self._set(0)

    async def move_to(self, moment: float) -> None:
        """Put the date forward. Timers and timeouts do not notice."""
        if (ahead := math.ceil(moment - time.time())) > self.ahead:
            self._set(ahead)
            await asyncio.sleep(_SHIMS_NOTICE)

    async def wait_out(self, seconds: int) -> None:
        """As if this long had passed: the date moves, and sleeps and timers that would have ended do.

        Returns once the app's processes have gone quiet again.
        """
        self._waited += math.ceil(seconds)
        self._set(self.ahead + math.ceil(seconds))
        await activity.until_quiet(self._supervisor.pid)

    def variables(self, env: Mapping[str, str]) -> dict[str, str]:
        """To add to those of one of the app's commands."""
        preload = {} if self._why_no_library else library.variables(self.folder, self._for_library, env)
        return {**preload, "FAULTLAB_SHIM_CLOCK": str(self._for_shims)}

    def server_variables(self) -> dict[str, str]:
        """To add to those of a throw-away server."""
        return {} if self.why_servers_stay else library.variables(self.folder, self._for_library, {})

    def why_app_stays(self) -> str | None:
        """Why some of the app's running processes would keep the real time."""
        return real_time.why(self._supervisor, self._why_no_library)

    @property
    def _why_no_library(self) -> str | None:
        return "the clock's library is not loaded in a container" if self._in_container else self.why_servers_stay

    def _set(self, ahead: int) -> None:
        self.ahead = ahead
        new = self.folder / "new"
        # In place, since running programs have it mapped.
        with self._for_library.open("r+b") as file, mmap.mmap(file.fileno(), _SIZE) as shared:
            memoryview(shared).cast("q")[0] = ahead
        # A link is read with one system call and no file descriptor.
        new.symlink_to(f"{ahead} {self._waited}")
        new.replace(self._for_shims)
