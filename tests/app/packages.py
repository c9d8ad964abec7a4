"""The pinned SDKs and database drivers that these tests run for real."""

import os
import shutil
import subprocess
import sys
from pathlib import Path
from unittest import mock

from tests.support.installs import ROOT, node_modules, python_env
from tests.support.needs import missing, need

OLD_SDKS = {7: "7.14.0", 12: "12.5.1"}


def python_with_sdk(major):
    if major not in OLD_SDKS:
        return Path(sys.executable)
    return python_env(f"stripe=={OLD_SDKS[major]}", "httpx==0.29.0", "aiohttp==3.14.5") / "python"


def python_with_drivers():
    drivers = ["sqlalchemy==2.1.10", "aiosqlite==0.22.1", "django==5.2.8", "psycopg2-binary==2.9.13"]
    return python_env(*drivers, "asyncpg==0.32.0", "psycopg[binary]==3.3.11") / "python"


def python_with_native_sockets():
    return python_env("uvloop==0.24.0", "gevent==26.9.0") / "python"


def node_with_sdks():
    sdks = {
        "stripe14": "npm:stripe@14.25.0",
        "stripe18": "npm:stripe@18.5.0",
        "stripe23": "npm:stripe@23.4.0",
    }
    return node_modules({**sdks, "pg": "8.23.1", "postgres": "4.4.0"})


def node_with_sqlite():
    # Optimised, it takes two minutes to compile.
    with mock.patch.dict(os.environ, CFLAGS="-O0", CXXFLAGS="-O0"):
        return node_modules({"better-sqlite3": "12.6.2", "@prisma/adapter-better-sqlite3": "7.10.1"})


def node_with_builtin_sqlite():
    """The Node on PATH if it is new enough, or else conda-forge's."""
    check = "process.exit(require('node:sqlite').DatabaseSync.prototype.location ? 0 : 1)"
    if shutil.which("node") and subprocess.run(["node", "-e", check], capture_output=True).returncode == 0:
        return "node"
    folder = ROOT / ".cache" / "nodejs-22"
    if not (folder / "bin/node").exists():
        if not shutil.which("micromamba"):
            missing("Node.js 22.16 or newer, or micromamba to install it")
        install = ["micromamba", "create", "-qy", "-p", folder, "-c", "conda-forge", "nodejs=22"]
        subprocess.run(install, check=True, timeout=540)
    return folder / "bin/node"


def node_with_more_sqlite():
    """better-sqlite3 13 and libsql come compiled. sqlite3 would download its binary, or else Node's headers."""
    need("node")
    headers = subprocess.check_output(["node", "-p", "path.resolve(process.execPath, '../..')"], text=True).strip()
    build = {"npm_config_nodedir": headers, "npm_config_build_from_source": "true", "CFLAGS": "-O0", "CXXFLAGS": "-O0"}
    drivers = {"better-sqlite3": "13.2.0", "sqlite3": "6.0.1", "libsql": "0.5.29", "@libsql/client": "0.18.0"}
    with mock.patch.dict(os.environ, build):
        return node_modules({**drivers, "knex": "3.3.0", "sequelize": "6.37.8"})
