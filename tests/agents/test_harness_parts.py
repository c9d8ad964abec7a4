"""The harness's parts, where a whole run would cost too much."""

import os
import subprocess
import sys
import time
from contextlib import AsyncExitStack
from types import SimpleNamespace

import aiohttp
import pytest

from faultlab import environments, manifest
from faultlab.agents import adapters, batch, variations, workspace
from faultlab.agents.controls import Controls
from faultlab.agents.hosting import host
from faultlab.agents.providers import read_reply
from faultlab.agents.sandbox import Sandbox
from faultlab.agents.settings import Settings
from faultlab.agents.stripe_faults import FaultSchedule
from faultlab.app import App
from faultlab.app.sandbox.confinement import confined
from faultlab.app.sandbox.network import listen_on_host
from faultlab.benchmark.grading import exported
from faultlab.engine.trial.app_copy import AppCopy
from faultlab.errors import UsageError
from faultlab.twin.core import Twin
from faultlab.twin.wire import Request
from tests.support.agent_runs import NAME
from tests.support.needs import need
from tests.support.running import need_postgres

AUTHORIZED = {"authorization": "Bearer sk_test_any"}


@pytest.fixture(scope="module")
def sandbox():
    need("bwrap")
    return Sandbox(real=True)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({}, "either --agent"),
        ({"agent": "goose", "command": "true"}, "either --agent"),
        ({"command": " "}, "is empty"),
        ({"command": "true", "review": True}, "--rounds 2"),
        ({"command": "true", "only": ["duplicat"]}, "nothing named 'duplicat'"),
        ({"command": "true", "environments": ["nope"]}, "no environment 'nope'"),
        ({"agent": "gander"}, "Choose from goose"),
        ({"agent": "codex"}, "--model NAME"),
        ({"agent": "claude", "model": "m"}, "Set ANTHROPIC_API_KEY"),
    ],
)
def test_bad_settings_are_refused_before_any_work(given, message, monkeypatch):
    monkeypatch.delenv("ANTHROPIC_API_KEY", raising=False)
    monkeypatch.delenv("ANTHROPIC_BASE_URL", raising=False)
    with pytest.raises(UsageError, match=message):
        batch.check(Settings(**{"environments": [NAME], **given}))


def test_without_bubblewrap_the_other_ways_are_named(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(UsageError, match=r"apt install bubblewrap.*--sandbox docker.*--sandbox none"):
        Sandbox(real=True)


def test_a_mount_cannot_show_the_benchmark(sandbox, tmp_path):
    checkout = environments.root().parent
    for path in (environments.folder_of(NAME) / "solution", checkout, checkout / "graders"):
        with pytest.raises(UsageError, match="what it is graded with"):
            sandbox.check_mount(path)
    names = ["environments", "graders", "faultlab/agents", ".git"]
    look = f"import os; print([it for it in {names} if os.path.exists(os.path.join({str(checkout)!r}, it))])"
    prefix = sandbox.confinement([checkout.parent]).prefix(tmp_path)
    assert subprocess.check_output([*prefix, sys.executable, "-c", look], text=True) == "[]\n"


def test_an_installed_package_is_covered_in_the_libraries_that_are_shown(tmp_path, monkeypatch):
    need("bwrap")
    library = tmp_path / "site-packages"
    for name in ("faultlab/_environments/solution.py", "graders/facts.py", "stripe/api.py"):
        (library / name).parent.mkdir(parents=True)
        (library / name).touch()
    monkeypatch.setattr(sys, "path", [*sys.path, str(library)])
    (tmp_path / "work").mkdir()
    prefix = Sandbox(real=True).confinement().prefix(tmp_path / "work")
    assert subprocess.check_output([*prefix, "find", library, "-type", "f"], text=True) == f"{library}/stripe/api.py\n"


def test_php_has_its_extensions_in_the_sandbox(sandbox, tmp_path):
    need("php")
    inside = subprocess.check_output([*sandbox.confinement().prefix(tmp_path), "php", "-m"], text=True)
    assert "pdo_pgsql" in inside.split()


async def test_the_database_server_is_confined_too(sandbox, tmp_path):
    need_postgres()
    (tmp_path / "faultlab.toml").write_text('[app]\nstart = "true"\ndatabase = "postgres"\n')
    with confined(sandbox.confinement()):
        app = await App.open(manifest.load(tmp_path))
    try:
        size = "select (pg_stat_file(:path, true)).size"
        assert await app.database.query(size, {"path": "/etc/passwd"}) > 0
        assert await app.database.query(size, {"path": str(environments.root() / "TESTS.md")}) is None
    finally:
        await app.close()


def test_only_what_is_inside_the_workspace_is_copied(tmp_path):
    (folder := tmp_path / "work").mkdir()
    (tmp_path / "outside").write_text("secret")
    (folder / "app.py").write_text("mine")
    os.mkfifo(folder / "pipe")
    for name, target in {"same.py": "app.py", "out": "../outside", "up": "..", "here": ".", "loop": "loop"}.items():
        (folder / name).symlink_to(target)
    workspace.copy(workspace.files_in(folder), tmp_path / "copy")
    assert {it.name: it.read_text() for it in (tmp_path / "copy").iterdir()} == {"app.py": "mine", "same.py": "mine"}

    with (folder / "huge").open("wb") as file:
        file.truncate(workspace.MAX_BYTES + 1)
    with pytest.raises(workspace.TooLarge):
        workspace.files_in(folder)


def test_given_files_are_put_back_without_writing_through_a_link(tmp_path):
    (folder := tmp_path / "work").mkdir()
    (tmp_path / "rows.sql").write_text("the user's own")
    (folder / "data").symlink_to(tmp_path)
    (folder / "faultlab.toml").symlink_to(tmp_path / "rows.sql")
    (folder / "TASK.md/inner").mkdir(parents=True)
    given = {"data/rows.sql": b"rows", "faultlab.toml": b"manifest", "TASK.md": b"task"}
    workspace.put_back(given, folder)
    assert {name: path.read_bytes() for name, path in workspace.files_in(folder).items()} == given
    assert (tmp_path / "rows.sql").read_text() == "the user's own"


def test_the_last_round_has_other_prices_only_where_the_task_names_none(tmp_path):
    plain = manifest.load(environments.export(NAME, tmp_path))
    varied = variations.Variation(factor=3, new_ids=True).manifest(plain)
    assert (varied.prices["pack"].amount, varied.prices["pack"].id[:6]) == (1500, "price_")
    assert varied.facts["credits"].expect == plain.facts["credits"].expect.replace("500", "1500")
    assert variations.names_money(NAME)


def test_retrying_with_a_key_leaves_no_duplicate_and_a_seed_gives_one_schedule():
    def left(seed, keyed):
        twin, schedule = Twin(now=int(time.time())), FaultSchedule(seed)
        copy = SimpleNamespace(twin=twin, execute=lambda request, fail: twin.handle(request, fail=fail))
        for number in range(40):
            headers = AUTHORIZED | ({"idempotency-key": str(number)} if keyed else {})
            request = Request("POST", "/v1/customers", body=f"name={number}", headers=headers)
            while (reply := schedule.answer(copy, request)) is None or reply.status == 429:
                pass
        return schedule.seen(twin, finished=True)

    assert left(1, keyed=False).duplicates
    assert not left(1, keyed=True).duplicates
    assert left(1, keyed=False).injected == left(1, keyed=False).injected != left(2, keyed=False).injected


def test_an_error_inside_a_stream_is_the_providers():
    stream = b'data: {"type": "message_start"}\n\ndata: {"type": "error", "error": {"message": "Overloaded"}}\n\n'
    assert "Overloaded" in read_reply(stream)[1]
    tokens, error = read_reply(b'{"usage": {"prompt_tokens": 5, "completion_tokens": 2}}')
    assert (tokens.input, tokens.output, error) == (5, 2, "")


def test_a_commands_script_is_found_from_where_it_was_typed(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "my agent.sh").touch()
    (tmp_path / "log").touch()
    assert adapters.script_of("sh 'my agent.sh' > log")[0] == f"sh '{tmp_path}/my agent.sh' > log"
    assert adapters.script_of("python3 -u log")[1] == [tmp_path / "log"]
    assert adapters.script_of("rm log") == ("rm log", [])
    assert adapters.unfound_script("python3 -u 'my agent.py' > log") == "my agent.py"
    for command in ("sh 'my agent.sh'", "bash -lc 'ls a.py'", "python -m agent.py", "sh $HOME/a.sh", "rm a.py", "sh"):
        assert adapters.unfound_script(command) is None


async def test_the_controls_do_what_the_task_says():
    async with AsyncExitStack() as cleanup:
        loaded = manifest.load(cleanup.enter_context(exported(NAME)))
        copy = await AppCopy.open(cleanup, loaded)
        await copy.reset(await copy.prepare())
        url = await host(cleanup, listen_on_host(), Controls(copy, {"faultlab.toml": loaded}).answer)
        ours = await cleanup.enter_async_context(aiohttp.ClientSession(url))
        app = await cleanup.enter_async_context(
            aiohttp.ClientSession(copy.app.values["app_url"], connector=copy.app.sandbox.connector())
        )

        async def ask(session, path, status=200, **body):
            async with session.post(path, json=body) as reply:
                assert reply.status == status, await reply.text()
                return await reply.json()

        async def credits():
            assert all(it["status"] == 200 for it in (await ask(ours, "/deliver"))["deliveries"])
            return (await ask(app, "/users", email="a@example.com"))["credits"]

        order = f"/users/{(await ask(app, '/users', email='a@example.com'))['id']}/checkout"
        await ask(ours, "/fail", route="POST /v1/checkout/*", how="rate_limit")
        await ask(app, order, 503, reference="one")
        session = (await ask(app, order, reference="one"))["url"].partition("#")[0].rpartition("/")[2]
        paid = await ask(ours, "/pay", id=session, card="pm_usBankAccount_success")
        assert await credits() == 0
        await ask(ours, "/finish_delayed", **paid, succeeded=True)
        await ask(ours, "/restart")
        assert await credits() == 100
        dispute = await ask(ours, "/open_dispute", charge_id=copy.twin.get(paid["intent_id"])["latest_charge"])
        assert await credits() == 0
        assert (await ask(ours, "/advance", seconds=86400))["now"] > time.time() + 80000
        await ask(ours, "/close_dispute", dispute_id=dispute["id"], won=True)
        assert await credits() == 100

        assert "won: bool" in (await ask(ours, "/close_dispute", 400, id="x"))["error"]
        assert "No such" in (await ask(ours, "/pay", 400, id="cs_none"))["error"]
        assert "It has: app.setup" in (await ask(ours, "/run", 400, key="app.start"))["error"]
        await ask(ours, "/advance", 400, seconds=-1)
        await ask(ours, "/deliver", 400, ids=["evt_none"])
        named = (await ask(ours, "/nothing", 404))["error"].partition(": ")[2].rstrip(".").split(", ")
        assert all(f"`/{name}`" in environments.given(NAME)["TASK.md"].decode() for name in named)
