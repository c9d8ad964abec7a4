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
MARKS = os.path.join(SETTINGS.get("FOLDER", ""), "marks")
WATCHED = os.path.join(SETTINGS.get("FOLDER", ""), "watched")
_is_traced = False
# Bound now, because gevent's version would let other requests run in the middle of a SQLite statement.
sleep = time.sleep
_PATCHES = {"stripe._http_client": ["sdk"], "stripe.http_client": ["sdk"]}
for _name in ("psycopg", "psycopg2", "MySQLdb.connections", "mariadb.connections", "mysql.connector", "uvloop"):
    _PATCHES[_name] = ["guard"]
if SETTINGS.get("SQLITE"):
    _PATCHES["sqlite3.dbapi2"] = ["sqlite"]
if SETTINGS.get("COPY"):
    for _name in ("sqlite3.dbapi2", "socket"):
        _PATCHES.setdefault(_name, []).append("files")
ROUTES = dict(route.split("=") for route in SETTINGS.get("ROUTES", "").split())
for _name in ("socket", "gevent.socket", "uvloop") if ROUTES else ():
    _PATCHES.setdefault(_name, []).append("routes")
if SETTINGS.get("ROOTS"):
    _PATCHES["ssl"] = ["trust"]
_CLOCK_PATCHES = {"threading": "clock_waits", "select": "clock_waits", "uvloop": "clock_uvloop"}
for _name in (
    "gunicorn.arbiter",
    "gunicorn.workers.workertmp",
    "kombu.transport.redis",
    "apscheduler.job",
    "gevent.hub",
):
    _CLOCK_PATCHES[_name] = "clock_libraries"
_CHECKS = dict.fromkeys(("socket.connect", "socket.sendto", "socket.sendmsg"), "check_address")
_CHECKS.update({"socket.getaddrinfo": "check_lookup", "socket.gethostbyname": "check_lookup"})
_CHECKS.update({"sqlite3.connect": "check_sqlite"})


def install() -> None:
    handshake("python")
    sys.meta_path.insert(0, _Patcher())
    sys.addaudithook(_audit)
    if SETTINGS.get("COPY"):
        _part("files").install()
        # A .pth file may have imported them already.
        for name in {"sqlite3", "socket"} & sys.modules.keys():
            _part("files").patch(sys.modules[name])
    elif SETTINGS.get("LAYER"):
        os.rename, os.replace = _Rename(os.rename), _Rename(os.replace)
    for name, part in (("socket", "routes"), ("ssl", "trust")):
        if name in sys.modules and part in _PATCHES.get(name, ()):
            _part(part).patch(sys.modules[name])
    if not sys.dont_write_bytecode and not sys.pycache_prefix:
        _keep_bytecode_apart()
    if SETTINGS.get("CLOCK"):
        _follow_the_clock()


def trace_if_asked() -> None:
    """Apart from `install`, since one fork server starts both traced processes and others."""
    global _is_traced
    _is_traced = os.access(MARKS, os.F_OK)
    if _is_traced:
        _part("marks").install()
    elif os.access(WATCHED, os.F_OK):
        _part("watching").install()


def mark(kind: str, text: str = "") -> None:
    if _is_traced:
        _part("marks").mark(kind, text)


def _follow_the_clock() -> None:
    _part("clock").install()
    if not _part("clock").has_date_library():
        _part("clock_dates").install()
        _CLOCK_PATCHES.update(_datetime="clock_dates", _sqlite3="clock_sqlite")
    for name, part in _CLOCK_PATCHES.items():
        if name in sys.modules:
            _part(part).patch(sys.modules[name])
        else:
            _PATCHES.setdefault(name, []).append(part)


def _part(name: str) -> "Any":
    return __import__(f"{__name__}.{name}", fromlist=["patch"])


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
    def __init__(self, loader: "Any", parts: "list[str]") -> None:
        self._loader = loader
        self._parts = parts

    def __getattr__(self, name: str) -> "Any":
        return getattr(self._loader, name)

    def exec_module(self, module: "ModuleType") -> None:
        self._loader.exec_module(module)
        for part in self._parts:
            _part(part).patch(module)


def _audit(event: str, arguments: "tuple[Any, ...]") -> None:
    if event in _CHECKS:
        getattr(_part("guard"), _CHECKS[event])(*arguments)


class _Rename:
    """A layer is several mounts, so a rename fails where it would work on the user's one disk."""

    def __init__(self, original: "Any") -> None:
        self.__wrapped__, self.__name__ = original, original.__name__

    def __call__(self, src: "Any", dst: "Any", **folders: "Any") -> None:
        try:
            self.__wrapped__(src, dst, **folders)
            return
        except OSError as error:
            if error.errno != 18 or folders:
                raise
        import shutil

        draft, is_folder = f"{os.fsdecode(dst)}.{os.urandom(4).hex()}", os.path.isdir(src) and not os.path.islink(src)
        shutil.copytree(src, draft, symlinks=True) if is_folder else shutil.copy2(src, draft, follow_symlinks=False)
        self.__wrapped__(draft, dst)
        shutil.rmtree(src) if is_folder else os.unlink(src)


def _keep_bytecode_apart() -> None:
    """So that it outlasts a reset. PYTHONPYCACHEPREFIX would also compile every installed package anew."""
    loader = sys.modules["_frozen_importlib_external"].SourceFileLoader
    get_data, set_data = loader.get_data, loader.set_data

    def moved(path: "Any") -> "Any":
        is_bytecode = isinstance(path, str) and "/__pycache__/" in path
        return f"{SETTINGS['FOLDER']}/bytecode/{os.path.abspath(path)}" if is_bytecode else path

    loader.get_data = lambda self, path: get_data(self, moved(path) if os.access(moved(path), os.F_OK) else path)
    loader.set_data = lambda self, path, data, **options: set_data(self, moved(path), data, **options)
