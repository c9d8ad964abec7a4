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
from typing import Any, ClassVar, Literal

from yarl import URL

from faultlab.app.services.service import Service
from faultlab.manifest import Fact, Manifest, Unfilled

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
    kind: ClassVar[str]
    """Its name in the manifest."""
    url: str
    file: Path | None = None
    """If it is one of the app's files. The sandbox lets the app write it."""
    needs_clock_library = True
    """To follow the copy's clock."""
    pipelines = False
    """Whether clients send many requests' commands down one connection, so that they are answered in order."""
    _gate: Gate | None = None

    @classmethod
    def is_wanted(cls, manifest: Manifest) -> bool:
        return cls.kind in manifest.app.servers

    @property
    def link(self) -> str:
        """The name of the link by which the app reaches it."""
        return self.kind if self.kind in self.sandbox.manifest.app.servers and not self.is_main else "database"

    @property
    def is_main(self) -> bool:
        """Whether it is the manifest's `database`, and not one of its `services`."""
        return (self.sandbox.manifest.app.database or "").startswith(self.kind)

    def placeholders(self) -> dict[str, str]:
        """Of a server, from its `url`."""
        url = URL(self.url)
        parts = {"url": self.url, "host": url.host, "port": url.port, "name": url.name}
        parts |= {"user": url.user, "password": url.password}
        names = [self.kind, "database"] if self.is_main else [self.kind]
        return {f"{name}_{part}": str(value or "") for name in names for part, value in parts.items()}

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

    def answers(self, fact: Fact) -> bool:
        return getattr(fact, self.kind) is not None

    @abstractmethod
    async def read(self, fact: Fact, values: Mapping[str, Any]) -> Any:
        """The fact's value as JSON would have it, or None. Raises DatabaseError or Unfilled."""

    @abstractmethod
    def hold_writes(self) -> AbstractAsyncContextManager[bool]:
        """Meanwhile the app's writes wait and its reads go on. Yields False if that could not be had."""

    @abstractmethod
    async def newest_rows(self, most: int) -> dict[str, list[dict[str, Any]]]:
        """By table. Facts are proposed from them."""


class SqlDatabase(Database):
    def answers(self, fact: Fact) -> bool:
        return fact.sql is not None

    async def read(self, fact: Fact, values: Mapping[str, Any]) -> Any:
        if missing := sorted(fact.names - values.keys()):
            raise Unfilled(missing[0])
        return await self.query(fact.sql or "", values)

    @abstractmethod
    async def query(self, sql: str, binds: Mapping[str, Any]) -> Any:
        """The first column of the first row, or None. A bind with no value is NULL."""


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
