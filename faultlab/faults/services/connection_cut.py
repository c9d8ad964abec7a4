"""The connection to a database server is cut. After a commit, the app cannot know that it went through."""

from dataclasses import dataclass

from faultlab.app import Action
from faultlab.faults.services.write_fails import WriteFails


@dataclass(frozen=True)
class ConnectionCut(WriteFails):
    kind = "connection_cut"
    title = "A cut database connection"
    action = Action.CUT
