"""`env export --format harbor`. Harbor needs Python 3.12, so docs/environments.md says how to try its own loader."""

import json
import os
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from typer.testing import CliRunner

from faultlab import environments
from faultlab.agents.harbor.verifier_main import rewards
from faultlab.agents.records import Record
from faultlab.cli import app
from faultlab.errors import UsageError
from graders.scoring import AXES
from tests.support.agent_runs import NAME


def export(name, folder, *more):
    return CliRunner().invoke(app, ["env", "export", name, str(folder), "--format=harbor", *more]).exception


def script(task, name, *arguments):
    env = {"WORKSPACE": str(task.parent / "app"), "LOGS": str(task.parent / "logs")}
    env["PATH"] = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    done = subprocess.run([task / name, *arguments], env=os.environ | env, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize("name", ["checkout-migration", "billing-gym"])
def test_the_agent_gets_the_starter_the_verifier_no_answers_and_the_script_makes_the_solution(name, tmp_path):
    task = tmp_path / "task"
    assert export(name, task) is None
    starter, solution = (environments.files_of(name, it) for it in ("starter", "solution"))
    config = tomllib.loads((task / "task.toml").read_text())
    assert (config["task"]["name"], config["verifier"]["environment_mode"]) == (f"faultlab/{name}", "separate")
    assert environments.read(task / "environment").keys() == {"Dockerfile", *(f"app/{it}" for it in starter)}
    assert "CONTROL_URL" not in (task / "instruction.md").read_text() + (task / "environment/app/TASK.md").read_text()

    in_verifier = environments.read(task / "tests/source/faultlab/_environments")
    answers = {content for file, content in solution.items() if starter.get(file) != content}
    assert answers and answers.isdisjoint(in_verifier.values())
    assert {file.split("/")[1] for file in in_verifier if "/" in file} >= {"checks", "solution"}
    assert not any("variants" in file or NAME in file for file in in_verifier)

    shutil.copytree(task / "environment/app", tmp_path / "app")
    script(task, "solution/solve.sh")
    assert environments.read(tmp_path / "app") == solution | {"TASK.md": environments.task(name)}


def test_bad_usage_writes_nothing(tmp_path):
    (tmp_path / "task.toml").write_text("mine")
    for arguments, words in [
        ((NAME,), "already exists"),
        (("nope",), "no environment"),
        ((NAME, "--variant=x"), "Leave"),
    ]:
        error = export(arguments[0], tmp_path, *arguments[1:])
        assert isinstance(error, UsageError) and words in str(error)
    assert environments.read(tmp_path) == {"task.toml": b"mine"}


def test_an_app_that_was_not_swept_gets_zeros_and_an_axis_that_does_not_apply_gets_nothing():
    def of(**scores):
        return rewards(Record(environment=NAME, group="backend", agent="harbor", scores=dict.fromkeys(AXES) | scores))

    assert of(build=0.5) == {"reward": 0, "build": 0.5, **dict.fromkeys(AXES, 0)}
    assert of(build=1, recovery=0.9) == {"reward": 0, "build": 1, "recovery": 0.9}


@pytest.mark.slow
def test_doing_nothing_scores_zero_and_the_solution_one(tmp_path):
    task = tmp_path / "task"
    assert export(NAME, task) is None
    shutil.copytree(task / "environment/app", tmp_path / "app")
    for reward in (0, 1):
        script(task, "tests/test.sh", "pay", "duplicate", "reverse", "write_fails", "no_signature")
        assert json.loads((tmp_path / "logs/reward.json").read_text()) == dict.fromkeys(
            ["reward", "build", *AXES], reward
        )
        script(task, "solution/solve.sh")
