"""An environment's dependencies, installed once for each set of pins and linked into temporary copies.

A manifest's `build` installs them itself, unless it finds its pins recorded as they are recorded here.
"""

import fcntl
import hashlib
import shlex
import shutil
import subprocess
import sys
from collections.abc import Callable
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path

from faultlab.app.cache import cache_root
from faultlab.errors import UsageError

_SECONDS = 900


def require_extra() -> None:
    """pip installs the apps' packages, pytest runs the task checks, and a solver's own tests may import stripe."""
    if absent := [module for module in ("pip", "pytest", "stripe") if find_spec(module) is None]:
        raise UsageError(
            f"This needs faultlab's environments extra, for {', '.join(absent)}: install faultlab[environments]."
        )


def link_dependencies(folder: Path) -> None:
    """The links are shared, so nothing may install into `folder` afterwards."""
    if (folder / "package.json").exists():
        (folder / "node_modules").symlink_to(node_modules((folder / "package.json").read_text("utf-8")))
    if (folder / "requirements.txt").exists():
        pins = (folder / "requirements.txt").read_text("utf-8")
        if can_lend(pins):
            lend_interpreter(folder)
            shutil.copy(folder / "requirements.txt", folder / ".venv")
        else:
            (folder / ".venv").symlink_to(python_env(pins))


def can_lend(pins: str) -> bool:
    """Whether faultlab's own interpreter has all of a requirements.txt."""
    return all(map(_is_installed, pins.split()))


def lend_interpreter(folder: Path) -> None:
    """Let the app run on faultlab's own interpreter and packages."""
    python = folder / ".venv/bin/python"
    python.parent.mkdir(parents=True)
    python.write_text(f'#!/bin/sh\nexec {shlex.quote(sys.executable)} "$@"\n')
    python.chmod(0o755)


def python_env(pins: str) -> Path:
    """A virtual environment for the text of a requirements.txt."""

    def install(folder: Path) -> None:
        _run(folder, sys.executable, "-m", "venv", "--clear", "--without-pip", "venv")
        (folder / "venv/requirements.txt").write_text(pins, "utf-8")
        _run(folder, sys.executable, "-m", "pip", "--python", "venv/bin/python", "install", "-rvenv/requirements.txt")

    return _once("python", sys.version + sys.base_prefix + pins, install) / "venv"


def node_modules(package: str) -> Path:
    """A node_modules for the text of a package.json."""
    if shutil.which("npm") is None:
        raise UsageError("This environment needs Node.js and npm. Install them, and put them on PATH.")

    def install(folder: Path) -> None:
        (folder / "package.json").write_text(package, "utf-8")
        _run(folder, "npm", "install", "--no-audit", "--no-fund", "--no-package-lock")
        (folder / "node_modules/.package.json").write_text(package, "utf-8")

    return _once("node", package, install) / "node_modules"


def _once(kind: str, key: str, install: Callable[[Path], None]) -> Path:
    folder = cache_root() / "installs" / f"{kind}-{hashlib.sha256(key.encode()).hexdigest()[:12]}"
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (folder / "done").exists():
            install(folder)
            (folder / "done").touch()
    return folder


def _run(folder: Path, *command: str) -> None:
    try:
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=_SECONDS)
    except subprocess.TimeoutExpired:
        raise UsageError(f"`{shlex.join(command)}` did not end in {_SECONDS} s. Check the network.") from None
    if done.returncode:
        raise UsageError(f"`{shlex.join(command)}` failed:\n{(done.stdout + done.stderr)[-1500:]}")


def _is_installed(pin: str) -> bool:
    name, _, version = pin.partition("==")
    try:
        return metadata.version(name.partition("[")[0]) == version
    except metadata.PackageNotFoundError:
        return False
