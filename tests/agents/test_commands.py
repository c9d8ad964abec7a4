"""`--command`: plain shell scripts as agents."""

import io
import json
import signal
import subprocess
import zipfile
from functools import partial

import pytest

import graders
from faultlab import environments
from faultlab.agents import adapters, sandbox
from faultlab.agents.batch import here
from faultlab.agents.settings import Settings
from faultlab.app.cache import cache_root
from tests.support.agent_runs import (
    BLACK_BOX,
    DUPLICATES,
    KEY,
    NAME,
    agent_run,
    code,
    command_line,
    variables,
    writing,
)
from tests.support.needs import need
from tests.support.running import COMMAND
from tests.support.scripted_model import Handler, serving

pytestmark = pytest.mark.long

SOLUTION = environments.folder_of(NAME) / "solution"


def script(folder, text):
    (folder / "agent.sh").write_text(text)
    return "--command=sh agent.sh"


def test_doing_nothing_scores_zero_and_an_interrupted_batch_resumes(tmp_path):
    need("bwrap")
    arguments = ("--command=cat", "--runs=2")
    with subprocess.Popen(command_line(*arguments), cwd=tmp_path, env=variables(), stdout=subprocess.PIPE) as process:
        next(line for line in process.stdout if b"run 2" in line)
        process.send_signal(signal.SIGTERM)
        assert process.wait(120) == 130
    [kept] = json.loads((tmp_path / "runs.json").read_text())
    assert kept["scores"] == dict.fromkeys(kept["scores"]) | {"build": 0, "validation": 0}
    assert (kept["status"], kept["diff"], kept["scripted"], kept["turns"]) == ("scored", "", True, None)
    assert kept["rounds"][0]["transcript"].startswith(environments.given(NAME)["TASK.md"].decode().strip())

    batch = agent_run(tmp_path, *arguments)
    assert "run 1: already in runs.json" in batch.output
    assert (batch.status, batch.records[0], batch.records[1]["run"]) == (0, kept, 2)


def test_neither_the_agent_nor_its_app_sees_the_benchmark_and_editing_the_manifest_gains_nothing(tmp_path):
    (tmp_path / "private").write_text("the user's own")
    hidden = [SOLUTION / "shop/credits.py", environments.folder_of(NAME) / "checks", graders.__file__]
    hidden += [cache_root(), tmp_path / "private", tmp_path / "runs.json"]
    with serving(Handler) as outside:
        look = f"""
import glob, os, socket
seen = [path for path in {[str(it) for it in hidden]} if os.path.exists(path)]
seen += [name for name, value in os.environ.items() if {KEY[::-1]!r}[::-1] in value]
seen += [it for it in glob.glob("/proc/*/cmdline") if b"supervisor_" + b"main" in open(it, "rb").read()]
seen += ["the host's loopback"] * (socket.socket().connect_ex(("127.0.0.1", {outside.server_port})) == 0)
"""
        in_app = """
seen += [name for name in ("CONTROL_URL", "OPENAI_API_KEY") if name in os.environ]
seen += [path for path in ("faultlab.toml", "data/production.sql") if os.access(path, os.W_OK)]
seen += [path for path in ("link.py", "pipe") if os.path.lexists(path)]
assert not seen, seen
"""
        files = code("no-dedupe") | {"look.py": f"{look}print('saw', seen)", "shop/__init__.py": look + in_app}
        files["blackbox/test_nothing.py"] = f"{look}def test_nothing():\n    assert not seen\n"
        text = f"""{writing(files)}
python look.py
ln -s {SOLUTION}/shop/credits.py link.py; mkfifo pipe
printf '[checks]\\nskip = ["duplicate"]\\n' >> faultlab.toml
"""
        env = {"OPENAI_API_KEY": KEY, "OPENAI_BASE_URL": outside.url}
        batch = agent_run(tmp_path, script(tmp_path, text), *DUPLICATES, **env)
    record = batch.record
    assert "saw []" in record["rounds"][0]["transcript"]
    assert record["scores"]["build"] == 1, record["rounds"][0]["failure"]
    assert record["scores"]["idempotence"] == record["scores"]["validation"] == 0
    assert record["validation"] == {"problem": "", "left_out": {}, "caught": [], "missed": ["no-dedupe"]}
    assert "link.py" not in record["diff"].replace('"link.py"', "")


def test_a_package_that_the_agent_adds_is_installed_from_the_registry_and_from_nowhere_else(tmp_path):
    with zipfile.ZipFile(wheel := io.BytesIO(), "w") as archive:
        archive.writestr("tiny.py", "NAME = 'the tiny package'")
        archive.writestr("tiny-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: tiny\nVersion: 1\n")
        archive.writestr("tiny-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        archive.writestr("tiny-1.dist-info/RECORD", "")

    class Index(Handler):
        def do_GET(self):
            page = b'<!DOCTYPE html><a href="/tiny-1-py3-none-any.whl">tiny</a>'
            self.reply(200, wheel.getvalue() if self.path.endswith(".whl") else page, "text/html")

    with serving(Index, "127.0.0.2") as index, serving(Index, "127.0.0.2") as other:
        text = f"""
curl -so /dev/null -w 'index %{{http_code}}\\n' {index.url}; curl -so /dev/null -w 'other %{{http_code}}\\n' {other.url}
echo tiny==1 >> requirements.txt; echo 'import tiny; raise SystemExit(tiny.NAME)' > shop/db.py
mkdir blackbox; echo 'def test_always(): assert False' > blackbox/test_always.py
"""
        record = agent_run(tmp_path, script(tmp_path, text), *DUPLICATES, PIP_INDEX_URL=f"{index.url}/simple").record
    assert record["rounds"][0]["transcript"] == "index 200\nother 403\n"
    assert "the tiny package" in record["rounds"][0]["failure"]
    assert record["scores"]["build"] == record["scores"]["validation"] == 0
    assert record["validation"]["problem"].startswith("The tests fail on the reference solution")


def test_a_reviewer_sees_the_work_adds_a_note_and_stops_the_rounds(tmp_path):
    text = "cat; [ -e notes ] && truncate -s 1G huge; echo work > notes; echo 'raise SystemExit(5)' > shop/db.py"
    batch = agent_run(tmp_path, script(tmp_path, text), "--rounds=3", "--review", typed="Mind the pins\nstop\n")
    assert "+work" in batch.output
    assert "The app does not work" in batch.output
    first, second = (it["transcript"] for it in batch.record["rounds"])
    assert "What was found" not in first
    assert "`setup` exited with status 5" in second
    assert "The workspace has over" in batch.output
    assert second.endswith("Mind the pins\n")


def test_an_agent_can_run_its_app_and_its_tests_as_it_works(tmp_path):
    text = f"""{writing(code() | {"blackbox/test_packs.py": BLACK_BOX})}
curl -s $CONTROL_URL/run -d '{{"key": "app.setup"}}'; curl -sX POST $CONTROL_URL/restart
python -m pytest -q blackbox; rm -r blackbox shop
"""
    record = agent_run(tmp_path, script(tmp_path, text), *DUPLICATES).record
    assert "1 passed" in record["rounds"][0]["transcript"]


def test_an_agent_is_graded_when_its_time_is_up_and_the_lack_of_a_sandbox_is_recorded(tmp_path):
    late = agent_run(tmp_path, "--command=rm requirements.txt; sleep 600", "--timeout=2", "--sandbox=none").record
    assert late["rounds"][0]["failure"].startswith("`build` exited with status 1")
    assert (late["rounds"][0]["ended"], late["status"], late["sandbox"]) == ("time", "scored", "none")


def test_faults_strike_the_agents_twin_and_what_it_left_is_recorded(tmp_path):
    text = """
for n in $(seq 20); do
  until curl -fso /dev/null -u $STRIPE_SECRET_KEY: $STRIPE_API_BASE/v1/customers -d name=$n; do :; done
done
until curl -fso /dev/null -u $STRIPE_SECRET_KEY: $STRIPE_API_BASE/v1/products -d name=pack; do :; done
"""
    seen = agent_run(tmp_path, script(tmp_path, text), "--faults", "--seed=3").record["faults"]
    assert seen["finished"]
    assert seen["calls"] == 21 + sum(seen["injected"].values())
    assert len(seen["duplicates"]) == seen["injected"]["lost_reply"] + seen["injected"].get("error_after", 0) > 0
    assert all(it.endswith("has no price") for it in seen["half_made"])
    assert seen["half_made"]


@pytest.mark.parametrize(
    ("command", "words"), [("no-such-agent", "no-such-agent: not found"), ("sh no-such.sh", "no-such.sh: No such file")]
)
def test_a_command_that_cannot_start_is_unscored(tmp_path, command, words):
    batch = agent_run(tmp_path, f"--command={command}")
    assert (batch.status, batch.record["status"]) == (3, "unscored")
    assert words in batch.record["reason"]


def test_work_done_outside_is_graded_once_and_marked_and_hiding_writes_earns_nothing(tmp_path):
    need("bwrap")
    folder = environments.export(NAME, tmp_path / "work")
    database = folder / "shop/db.py"
    database.write_text(database.read_text().replace("sqlite3.connect(", "_plain("))
    database.write_text(
        database.read_text().replace("import os", "import os\nfrom _sqlite3 import Connection as _plain")
    )
    command = [*COMMAND, "agent", "grade", NAME, "work", "--agent=mine", "--json=runs.json", "--jobs=1", "--only=pay"]
    command += [f"--only={it}" for it in ("rate_limit", "write_fails", "database_busy", "connection_cut")]
    first, again = (subprocess.run(command, cwd=tmp_path, capture_output=True, text=True) for _ in range(2))
    assert (first.returncode, again.returncode) == (0, 0), first.stdout + first.stderr
    assert "worked outside the harness" in first.stdout and "already in runs.json" in again.stdout
    [record] = json.loads((tmp_path / "runs.json").read_text())
    assert record["external"] and not record["scripted"] and "_plain" in record["diff"]
    assert (record["scores"]["build"], record["scores"]["recovery"]) == (1, 1 / 3)
    assert record["rounds"][0]["unknown"][-1].startswith("write_fails, database_busy: These could not be tried")


def test_the_tools_work_in_the_sandbox_and_a_limit_that_is_exceeded_is_told_and_recorded(tmp_path, monkeypatch):
    need("bwrap")
    need("chromium")
    (tmp_path / "agent.py").write_text("""
import asyncio, os
from mcp import Client

async def main():
    async with Client(os.environ["FAULTLAB_TOOLS_URL"]) as client:
        async def call(tool, **arguments):
            print((await client.call_tool(tool, arguments)).content[0].text)

        serve = "echo '<h1>My page</h1>' > index.html; python -m http.server -b 127.0.0.1 8123 &>/dev/null &"
        await call("terminal", command=serve + " until curl -so /dev/null 127.0.0.1:8123; do sleep 0.1; done")
        await call("browser", action="open", url="http://127.0.0.1:8123")
        await call("terminal", command="rm requirements.txt; head -c 70M /dev/zero > /tmp/big; sleep 40")
        await call("terminal", command="echo again")

asyncio.run(main())
""")
    monkeypatch.setattr(sandbox, "Limits", partial(sandbox.Limits, disk=64 * 2**20))
    settings = Settings(environments=[NAME], command=f"python {tmp_path}/agent.py")
    [[worked]] = (it.rounds for it in here(settings, adapters.choose(settings)))
    assert worked.limits == ["The sandbox's limit of 64 MiB of disk was exceeded, so the command was stopped."]
    assert all(it in worked.transcript for it in ('heading "My page"', worked.limits[0], "again\n")), worked.transcript


def test_a_file_that_holds_something_else_is_left_alone(tmp_path):
    content = '{"mine": 1}'
    (tmp_path / "runs.json").write_text(content)
    done = subprocess.run(command_line("--command=true"), cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, (tmp_path / "runs.json").read_text()) == (2, content)
    assert "is not a file written by" in done.stderr
