"""What the app and the cache ask of every service. One whose writes can be held and failed is a `Database`."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence

from faultlab.app.sandbox.sandbox import Sandbox
from faultlab.app.snapshot import Snapshot
from faultlab.manifest import Manifest


class Service:
    is_private = True
    """Whether each copy of the app has one of its own."""
    own_names: Sequence[str] = ()
    """Addresses that are this copy's alone. A snapshot that holds one is neither shared nor cached."""
    shim_settings: Mapping[str, str] = {}

    def __init__(self, sandbox: Sandbox) -> None:
        self.sandbox = sandbox

    @classmethod
    def is_wanted(cls, manifest: Manifest) -> bool:
        return True

    @abstractmethod
    async def start(self) -> Mapping[str, str]:
        """Gives its placeholders' values. What must be stopped later goes on `sandbox.cleanup`."""

    def variables(self, inherited: Mapping[str, str]) -> Mapping[str, str]:
        """The inherited variables, made fit for its clients."""
        return inherited

    def remarks(self) -> Sequence[str]:
        return ()

    async def clock_moved(self) -> None:
        """The sandbox's clock has been put forward."""

    async def snapshot(self, snapshot: Snapshot) -> None:
        """Put in the folder what `reset` needs, in any copy of this run. The sandbox saves the app's files itself."""

    async def reset(self, snapshot: Snapshot) -> None:
        """Go back to that state."""

    async def dump(self, snapshot: Snapshot) -> None:
        """For the cache: add whatever the snapshot only refers to, so that it outlasts this run."""

    async def load(self, snapshot: Snapshot) -> None:
        """Make a cached snapshot ready for `reset`."""
