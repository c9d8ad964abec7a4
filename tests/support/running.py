"""Runs the real command on a prepared app."""

import json
import subprocess
import sys
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass

import pytest

from faultlab import manifest
from faultlab.app.services.postgres.server import find_programs
from faultlab.engine import Session
from faultlab.errors import UsageError
from tests.support.apps import prepare_app
from tests.support.needs import missing

COMMAND = [sys.executable, "-m", "faultlab"]


@dataclass
class Ran:
    status: int
    output: str
    report: dict | None

    @property
    def findings(self):
        return self.report["findings"]

    def kinds(self, finding):
        return [fault["kind"] for fault in finding["faults"] if fault["kind"] != "no_return"]

    def assert_clean(self):
        __tracebackhide__ = True
        if self.status != 0 or self.findings or self.report["unknown"]:
            pytest.fail(self.output)


def faultlab(prepared, *arguments):
    folder, env = prepared
    done = subprocess.run([*COMMAND, *map(str, arguments)], env=env, capture_output=True, text=True, cwd=folder)
    assert "Traceback" not in done.stderr, done.stderr
    return Ran(done.returncode, done.stdout + done.stderr, None)


def run(prepared, *arguments, only=()):
    report = prepared[0] / "report.json"
    report.unlink(missing_ok=True)
    ran = faultlab(prepared, "run", "--json", report, *(f"--only={name}" for name in only), *arguments)
    ran.report = json.loads(report.read_text()) if report.exists() else None
    return ran


def witness(dest, *edits):
    return edited_app("apps/witness", dest, *edits)


def edited_app(name, dest, *edits):
    """An app kept under tests/, with each (old, new) pair replaced in its manifest."""
    prepared = prepare_app(name, dest)
    file = prepared[0] / "faultlab.toml"
    for old, new in edits:
        assert old in file.read_text()
        file.write_text(file.read_text().replace(old, new))
    return prepared


@asynccontextmanager
async def built_witness(tmp_path, *edits, **variables):
    """The witness app once it has passed the build: its pool, and its one copy."""
    folder, env = witness(tmp_path, *edits)
    async with AsyncExitStack() as cleanup:
        session = await Session(manifest.load(folder, {"PATH": env["PATH"], **variables})).open(cleanup)
        assert await session.build()
        yield session.pool, session.copy


def need_postgres():
    try:
        find_programs()
    except UsageError:
        missing("PostgreSQL's server programs")
