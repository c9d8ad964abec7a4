"""The shim that runs inside a Python app (3.8 or newer), on the standard library alone.

At start-up it imports nothing that Python has not loaded already. Its patches wait until the app
imports the module that they change.
"""

import os
import sys
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import ModuleType
    from typing import Any

# Read now, because an app may clear its environment.
SETTINGS = {name[14:]: value for name, value in os.environ.items() if name.startswith("FAULTLAB_SHIM_")}
# Bound now, because gevent's version would let other requests run in the middle of a SQLite statement.
sleep = time.sleep
_PATCHES = {"stripe._http_client": "sdk", "stripe.http_client": "sdk"}
if SETTINGS.get("SQLITE"):
    _PATCHES["sqlite3.dbapi2"] = "sqlite"


def install() -> None:
    handshake("python")
    sys.meta_path.insert(0, _Patcher())
    if SETTINGS["GUARD"]:
        sys.addaudithook(_guard)
    if not sys.dont_write_bytecode and not sys.pycache_prefix:
        _keep_bytecode_apart()


def handshake(name: str) -> None:
    try:
        os.close(os.open(os.path.join(SETTINGS["FOLDER"], "shims", name), os.O_CREAT | os.O_WRONLY, 0o600))
    except OSError:
        return


class _Patcher:
    def find_spec(self, name: str, path: "Any" = None, target: "Any" = None) -> "Any":
        if name not in _PATCHES:
            return None
        later = sys.meta_path[sys.meta_path.index(self) + 1 :]
        specs = (finder.find_spec(name, path, target) for finder in later if hasattr(finder, "find_spec"))
        spec: Any = next(filter(None, specs), None)
        if spec is not None and spec.loader is not None:
            spec.loader = _PatchingLoader(spec.loader, _PATCHES[name])
        return spec


class _PatchingLoader:
    def __init__(self, loader: "Any", patch: str) -> None:
        self._loader = loader
        self._patch = patch

    def __getattr__(self, name: str) -> "Any":
        return getattr(self._loader, name)

    def exec_module(self, module: "ModuleType") -> None:
        self._loader.exec_module(module)
        __import__(f"{__name__}.{self._patch}", fromlist=["patch"]).patch(module)


def _guard(event: str, arguments: "tuple[Any, ...]") -> None:
    """With no namespace round the app, refuse Stripe's hosts to clients other than the SDK."""
    if event in ("socket.getaddrinfo", "socket.gethostbyname"):
        host = arguments[0]
    elif event == "socket.connect" and isinstance(arguments[1], tuple):
        host = arguments[1][0]
    else:
        return
    name = host.decode("ascii", "replace") if isinstance(host, bytes) else str(host)
    if f".{name}".lower().rstrip(".").endswith(".stripe.com"):
        raise sys.modules["_socket"].gaierror(-2, f"faultlab does not let the app reach {name}")


def _keep_bytecode_apart() -> None:
    """So that it outlasts a reset. PYTHONPYCACHEPREFIX would also compile every installed package anew."""
    loader = sys.modules["_frozen_importlib_external"].SourceFileLoader
    get_data, set_data = loader.get_data, loader.set_data

    def moved(path: "Any") -> "Any":
        is_bytecode = isinstance(path, str) and "/__pycache__/" in path
        return f"{SETTINGS['FOLDER']}/bytecode/{os.path.abspath(path)}" if is_bytecode else path

    loader.get_data = lambda self, path: get_data(self, moved(path) if os.access(moved(path), os.F_OK) else path)
    loader.set_data = lambda self, path, data, **options: set_data(self, moved(path), data, **options)
