"""Decides what untrusted code sees: the system's programs, the interpreters, and nothing of the benchmark."""

import asyncio
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from glob import glob
from pathlib import Path

import faultlab
import graders
from faultlab import environments
from faultlab.app.cache import cache_root
from faultlab.app.processes.environment import SHIMS
from faultlab.app.processes.supervisor import Supervisor
from faultlab.app.sandbox.confinement import Confinement, Limits
from faultlab.app.services.postgres.server import find_programs
from faultlab.errors import UsageError

_SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/nix/store")
# Not all of /etc, whose secrets a run as root could read.
_SETTINGS = (
    "alternatives ca-certificates chromium* fonts group hosts ld.so.* localtime mime.types nsswitch.conf os-release "
    "passwd php.d php.ini php/*/cli php/*/mods-available pki/ca-trust pki/tls/certs protocols python3* services "
    "ssl/cert.pem ssl/certs ssl/openssl.cnf"
)
_CERTIFICATES = ("SSL_CERT_FILE", "SSL_CERT_DIR", "REQUESTS_CA_BUNDLE", "PIP_CERT", "NODE_EXTRA_CA_CERTS")
_APART = "--unshare-user --unshare-pid --unshare-ipc --unshare-uts --unshare-cgroup-try --die-with-parent"
# `nobody` is in every passwd file, and PostgreSQL runs only as a user who is there and is not root.
_POWERLESS = "--uid 65534 --gid 65534 --cap-drop ALL --proc /proc --dev /dev --tmpfs /tmp"
_PROBE = "import threading, time; threading.Thread(target=time.sleep, args=[30]).start()"
_OTHERWISE = "Or give --sandbox docker. With --sandbox none, the agent can read and change all that you can."


class Sandbox:
    def __init__(self, *, real: bool, hidden: Iterable[Path] = ()) -> None:
        """`hidden` adds to what no mount may show. Raises UsageError if bubblewrap is missing or does not work."""
        self._program = shutil.which("bwrap") if real else None
        self._shown = [*_runtime()]
        self._secrets = [it.resolve() for it in (*_secrets(self._shown), *hidden)]
        if real:
            self._check()

    def confinement(
        self, shown: Iterable[Path] = (), protected: Iterable[Path] = (), log: Path | None = None
    ) -> Confinement:
        """`log` gets a line whenever a limit is exceeded."""
        folders = [Path(sys.executable).parent, *(it.parent for it in _node()), "/usr/local/bin", "/usr/bin", "/bin"]
        env = {name: os.environ[name] for name in _CERTIFICATES if name in os.environ}
        env |= {"PATH": os.pathsep.join(dict.fromkeys(map(str, folders))), "LANG": "C.UTF-8"}
        if self._program is None:
            return Confinement(bubblewrap=(), env=env | {"HOME": tempfile.gettempdir()})
        words = [self._program, *_APART.split(), *_POWERLESS.split(), *self._mounts([*self._shown, *shown])]
        env |= {"HOME": "/tmp"}
        return Confinement(bubblewrap=tuple(words), env=env, protected=tuple(protected), limits=Limits(log=log))

    def check_mount(self, path: Path) -> None:
        """For a path that the user names."""
        real = path.resolve()
        if not real.exists():
            raise UsageError(f"--mount {path}: there is no such file or folder.")
        if real in _crowded() or any(real.is_relative_to(it) for it in self._secrets) or real == Path("/"):
            raise UsageError(f"{path} would show the agent what it is graded with. Keep its files in a folder apart.")

    def _mounts(self, shown: list[Path]) -> Iterator[str]:
        """Read-only, with whatever is secret inside them covered. The outermost come first."""
        sources: dict[Path, Path | None] = {}
        for path in filter(os.path.exists, shown):
            real = path.resolve()
            for place in (Path(os.path.abspath(path)), real):
                sources[place] = real
                for secret in (*self._secrets, *_crowded()):
                    if secret != real and secret.is_relative_to(real) and secret.exists():
                        sources.setdefault(place / secret.relative_to(real), None)
        mounted: dict[Path, bool] = {}
        for place, source in sorted(sources.items()):
            visible = next((mounted[it] for it in place.parents if it in mounted), False)
            if visible == (source is not None):
                continue
            mounted[place] = source is not None
            if source is not None:
                yield from ("--ro-bind", str(source), str(place))
            else:
                yield from ("--tmpfs", str(place)) if place.is_dir() else ("--ro-bind", os.devnull, str(place))

    def _check(self) -> None:
        if self._program is None:
            raise UsageError(f"The sandbox needs Linux and bubblewrap (apt install bubblewrap). {_OTHERWISE}")

        async def make_namespace() -> None:
            await (await Supervisor.open(isolate=True)).close()

        try:
            asyncio.run(make_namespace())
            # A second thread is one too many, which shows that Python runs in there and that the limits hold.
            command = [*Limits(tasks=2).prefix(), *self.confinement().bubblewrap, "--", sys.executable, "-Sc", _PROBE]
            done = subprocess.run(command, capture_output=True, text=True, errors="replace", timeout=60)
            told = done.stderr.strip() or "its limits do not hold"
            problem = "" if "limit of 2 " in told else f"{told} (status {done.returncode})"
        except (OSError, subprocess.TimeoutExpired) as error:
            problem = str(error)
        if problem:
            raise UsageError(f"The sandbox cannot start: {problem}. Allow unprivileged user namespaces. {_OTHERWISE}")


def site_packages() -> list[Path]:
    return [Path(it) for it in dict.fromkeys(sys.path) if Path(it).name in ("site-packages", "dist-packages")]


def files_of(program: Path) -> list[Path]:
    """What an installed program needs: its npm packages or its virtual environment, if it has them."""
    real = program.resolve()
    homes = [it for it in real.parents if it.name == "node_modules" or (it / "pyvenv.cfg").is_file()]
    return [*homes[-1:], program]


def _node() -> list[Path]:
    return [Path(found).resolve() for found in [shutil.which("node")] if found]


def _runtime() -> Iterator[Path]:
    yield from map(Path, _SYSTEM)
    yield from (Path(found) for pattern in _SETTINGS.split() for found in sorted(glob(f"/etc/{pattern}")))
    yield from (Path(os.environ[name]) for name in _CERTIFICATES if os.path.isabs(os.environ.get(name, "")))
    yield from (*site_packages(), SHIMS)
    prefixes = [Path(sys.base_prefix), Path(sys.prefix), *(it.parents[1] for it in _node())]
    with suppress(UsageError):
        prefixes.append(find_programs().parent)
    # Only the programs' own parts, since a prefix may be a home folder.
    for prefix in prefixes:
        yield from (prefix / part for part in ("bin", "lib", "lib64", "include", "share/postgresql", "pyvenv.cfg"))
    yield Path(sys.executable).parent


def _secrets(shown: list[Path]) -> Iterator[Path]:
    package = Path(faultlab.__path__[0]).resolve()
    yield from (package, Path(graders.__path__[0]), environments.root(), package.parent / ".git", cache_root())
    # Other installs too, in the base interpreter or the system's.
    libraries = (it for folder in shown for it in folder.glob("python3*/*-packages"))
    system = (it for pattern in ("lib", "local/lib") for it in Path("/usr").glob(f"{pattern}/python3*/*-packages"))
    for library in {*site_packages(), *libraries, *system}:
        yield from (*library.glob("faultlab"), *library.glob("graders"), *library.glob("faultlab-*"))


def _crowded() -> list[Path]:
    """Folders that are hidden as a whole, though a script in one may be shown: the checkout, and other runs' files."""
    checkout = [environments.root().parent] if environments.root().name == "environments" else []
    return [Path(tempfile.gettempdir()).resolve(), *checkout]
