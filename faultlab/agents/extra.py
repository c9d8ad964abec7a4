"""The optional packages that the agents' tools need."""

from importlib.util import find_spec

from faultlab.errors import UsageError


def require(*modules: str) -> None:
    for module in modules:
        if find_spec(module) is None:
            raise UsageError(f"This needs faultlab's agents extra, for {module}: install faultlab[agents].")
