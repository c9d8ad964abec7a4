"""Ready-to-run copies of the environments and of the apps kept under tests/."""

import os
import shutil
import sys
from pathlib import Path

from faultlab import environments
from faultlab.benchmark.installing import link_dependencies
from tests.support.installs import ROOT
from tests.support.needs import need


def prepare_environment(name, dest, variant="solution"):
    """Export an environment into dest. Returns the folder and the variables to run faultlab with."""
    return _with_dependencies(environments.export(name, Path(dest), variant))


def prepare_app(relative_folder, dest):
    """The same for a folder under tests/, such as "apps/express_shop" or "real/gringotts"."""
    litter = shutil.ignore_patterns(*environments.LITTER)
    shutil.copytree(ROOT / "tests" / relative_folder, dest, ignore=litter, dirs_exist_ok=True)
    return _with_dependencies(Path(dest))


def _with_dependencies(folder):
    if (folder / "package.json").exists():
        need("node", "npm")
    link_dependencies(folder)
    programs = [(folder / ".venv").resolve() / "bin", Path(sys.executable).parent, os.environ["PATH"]]
    return folder, {**os.environ, "PATH": os.pathsep.join(map(str, programs))}


def swept_environments():
    """Those whose variants the sweep is to catch. A repair task's have checks of their own."""
    return [it for it in environments.names() if environments.about(it).group != "repair"]
