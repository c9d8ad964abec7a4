"""One copy's clock. It runs at the usual speed, and can be put forward."""

import time
from collections.abc import Mapping
from glob import glob

from faultlab.app.processes.supervisor import Supervisor


class Clock:
    def __init__(self, supervisor: Supervisor) -> None:
        self._file = supervisor.folder / "clock"
        self._library = next(iter(glob("/usr/lib/*/faketime/libfaketime.so.1")), None)
        self.reset()

    def now(self) -> float:
        return time.time() + self.ahead

    def reset(self) -> None:
        """Back to the real time. Only while none of the app's processes runs."""
        self._set(0)

    async def move_to(self, moment: float) -> None:
        """Put the date forward. Timers and timeouts do not notice."""
        self._set(max(self.ahead, round(moment - time.time())))

    async def wait_out(self, seconds: int) -> None:
        """As if this long had passed: the date moves, and sleeps and timers that would have ended do."""
        self._set(self.ahead + seconds)

    def variables(self, env: Mapping[str, str]) -> dict[str, str]:
        """To add to those of one of the app's commands."""
        return self.server_variables()

    def server_variables(self) -> dict[str, str]:
        """To add to those of a throw-away server."""
        settings = {"FAKETIME_TIMESTAMP_FILE": str(self._file), "FAKETIME_NO_CACHE": "1", "DONT_FAKE_MONOTONIC": "1"}
        return {"LD_PRELOAD": self._library, **settings} if self._library else {}

    @property
    def why_servers_stay(self) -> str | None:
        """Why programs other than Python and Node, such as the databases, keep the real time."""
        return None if self._library else "libfaketime is not installed (apt install libfaketime)"

    def why_app_stays(self) -> str | None:
        """Why some of the app's running processes would keep the real time."""
        return self.why_servers_stay

    def _set(self, ahead: int) -> None:
        self.ahead = ahead
        (new := self._file.with_suffix(".new")).write_text(f"+{ahead}\n")
        new.replace(self._file)
