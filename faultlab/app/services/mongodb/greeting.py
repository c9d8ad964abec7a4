"""Rewrites `hello`, so that drivers take the proxy for the replica set's only member."""

from typing import Any

from faultlab.app.services.mongodb.messages import Document
from faultlab.app.services.mongodb.sign_in import MECHANISMS

COMMANDS = ("hello", "isMaster", "ismaster")

# The proxy must be able to read every message, and itself does the signing in and the waiting for news.
_KEPT_FROM_THE_SERVER = (
    "compression",
    "saslSupportedMechs",
    "speculativeAuthenticate",
    "topologyVersion",
    "maxAwaitTimeMS",
)


def for_server(hello: Document) -> Document:
    return {name: value for name, value in hello.items() if name not in _KEPT_FROM_THE_SERVER}


def is_from_node(hello: Document) -> bool:
    return str(hello.get("client", {}).get("driver", {}).get("name")).startswith("nodejs")


def for_driver(hello: Document, reply: Document, address: str, set_name: str) -> dict[str, Any]:
    ours: dict[str, Any] = {"hosts": [address], "primary": address, "me": address, "setName": set_name}
    if "saslSupportedMechs" in hello:
        ours["saslSupportedMechs"] = list(MECHANISMS)
    return {**reply, **ours}
