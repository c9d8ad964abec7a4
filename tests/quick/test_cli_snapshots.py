"""What the command prints, word for word. To change it, run with UPDATE_SNAPSHOTS=1 and read the diff."""

import os
import subprocess
from pathlib import Path

import pytest

from faultlab.engine import report_of
from faultlab.engine.triage.cases import Triage
from faultlab.report import store
from tests.quick.fake_app import CAN, PAID, FakeApp, counts_repeats, fault, has, plan
from tests.support.running import COMMAND

SNAPSHOTS = Path(__file__).with_name("snapshots")
PLANS = [
    plan("pay", fault("duplicate", "pay", PAID)),
    plan("pay", fault("simultaneous", "pay", PAID)),
    *(plan("full_refund", fault("write_fails", step, "credits")) for step in ("pay", "refund")),
]
BUGS = {
    "pass": lambda plan, step: 0,
    "finding": counts_repeats,
    "one_cause_at_two_steps": lambda plan, step: has(plan, "write_fails", step.name),
    "failed_build": lambda plan, step: -(step.do == "pay"),
}


def assert_prints(name, folder, *arguments):
    env = {"PATH": os.environ["PATH"], "COLUMNS": "110"}
    done = subprocess.run(
        [*COMMAND, *arguments], cwd=folder, env=env, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    )
    printed, file = (
        f"$ faultlab {' '.join(arguments)}\n{done.stdout}[exit {done.returncode}]\n",
        SNAPSHOTS / f"{name}.txt",
    )
    if os.environ.get("UPDATE_SNAPSHOTS"):
        file.write_text(printed)
    assert printed == file.read_text()


@pytest.mark.parametrize("name", BUGS)
async def test_a_result(tmp_path, name):
    app = FakeApp(BUGS[name])
    if name != "failed_build":
        await app.sweep(*PLANS)
        await Triage(app, CAN).examine()
    app.log.summary.trials = len(app.log.roles)
    store.save(report_of(app.log), tmp_path / "run", {}, log=app.log)
    assert_prints(name, tmp_path, "grade", "run")


@pytest.mark.parametrize(
    ("name", "arguments"),
    [("help", ["--help"]), ("run_help", ["run", "--help"]), ("no_such_run", ["grade", "nowhere"])],
)
def test_usage(tmp_path, name, arguments):
    assert_prints(name, tmp_path, *arguments)
