"""A service that facts can read, and whose writes can be held and failed."""

import asyncio
import datetime
from abc import abstractmethod
from collections.abc import Awaitable, Callable, Mapping
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from decimal import Decimal
from enum import Enum
from pathlib import Path
from typing import Any, Literal

from faultlab.app.services.service import Service

Kind = Literal["write", "commit", "committed"]


@dataclass(frozen=True)
class Moment:
    """Before a write, before a commit, or after a commit of which the app has not yet heard."""

    kind: Kind
    table: str
    """For a commit, the first table that the transaction wrote."""


class Action(Enum):
    PROCEED = "proceed"
    FAIL = "fail"
    BUSY = "busy"
    CUT = "cut"


Gate = Callable[[Moment], Awaitable[Action]]


class Database(Service):
    url: str
    file: Path | None = None
    """If it is one of the app's files. The sandbox lets the app write it."""
    _gate: Gate | None = None

    @property
    def gate(self) -> Gate | None:
        """Asked at each moment. The app waits for the answer."""
        return self._gate

    @gate.setter
    def gate(self, gate: Gate | None) -> None:
        self._gate = gate
        self._gate_changed()

    async def ask(self, moment: Moment) -> Action:
        if self._gate is None:
            return Action.PROCEED
        try:
            return await self._gate(moment)
        except Exception as error:
            # A bug in the gate must be seen, and must not look like the app's database failing.
            asyncio.get_running_loop().call_exception_handler({"message": "gate failed", "exception": error})
            return Action.PROCEED

    def _gate_changed(self) -> None:
        return

    @property
    def can_fault(self) -> bool:
        return self.is_private

    @abstractmethod
    def actions(self, kind: Kind) -> tuple[Action, ...]:
        """What can go wrong at such a moment."""

    @abstractmethod
    async def query(self, sql: str, binds: Mapping[str, Any]) -> Any:
        """The first column of the first row, or None. A bind with no value is NULL."""

    @abstractmethod
    def hold_writes(self) -> AbstractAsyncContextManager[bool]:
        """Meanwhile the app's writes wait and its reads go on. Yields False if that could not be had."""

    @abstractmethod
    async def newest_rows(self, most: int) -> dict[str, list[dict[str, Any]]]:
        """By table. Facts are proposed from them."""


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def plain(value: Any) -> Any:
    """A driver's value as JSON would have it."""
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if isinstance(value, Decimal):
        return int(value) if value.is_finite() and value == value.to_integral_value() else float(value)
    if isinstance(value, bytes | memoryview):
        return bytes(value).decode(errors="backslashreplace")
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat()
    if isinstance(value, datetime.timedelta):
        return value.total_seconds()
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, dict):
        return {str(key): plain(item) for key, item in value.items()}
    return str(value)
