"""What the proxied connections of one copy have in common."""

import asyncio
from dataclasses import dataclass, field
from pathlib import Path

from faultlab.app.services.database import Database
from faultlab.app.services.mongodb.messages import Document
from faultlab.app.services.mongodb.monitors import Monitors
from faultlab.app.services.mongodb.sign_in import Accounts


@dataclass
class Transaction:
    """A driver may use any of its connections for each statement."""

    names: Document
    """What tells the server which transaction is meant."""
    connection: object
    """The one that carried its latest statement."""
    table: str | None = None
    """The first that it wrote."""


@dataclass
class Shared:
    database: Database
    socket_path: Path
    address: str
    set_name: str
    accounts: Accounts
    transactions: dict[bytes, Transaction] = field(default_factory=dict)
    """The open ones, by session."""
    cut_again: set[tuple[bytes, int]] = field(default_factory=set)
    """Commands that were cut, and that the driver will send once more without telling the app."""
    writes_allowed: asyncio.Event = field(default_factory=asyncio.Event)
    monitors: Monitors = field(default_factory=Monitors)
