"""`faultlab mcp`, through the SDK's client over stdio."""

import asyncio
import json
import re
import subprocess

import psutil
import pytest

from tests.support.mcp import connect
from tests.support.running import COMMAND, witness

pytestmark = pytest.mark.long

CORRECT = 'sql("insert into grants values (?, ?, 0) on conflict do nothing", id, user)'
TWICE = 'sql("insert into grants values (?, ?, 1)", os.urandom(8).hex(), user)'
FLASK = """
import stripe
from flask import Flask, request
app = Flask(__name__)

@app.post("/hooks/stripe")
def hook():
    stripe.Webhook.construct_event(request.data, request.headers["Stripe-Signature"], "secret")
"""


def serving(folder, env=None):
    return connect("-m", "faultlab", "mcp", cwd=folder, env=env)


async def result(tools, said):
    while said.startswith("STILL RUNNING"):
        said = await tools.call("wait")
    return said


async def test_an_agent_finds_a_bug_looks_into_it_and_mends_it(tmp_path):
    folder, env = witness(tmp_path / "shop", ("[app]\n", "[app]\nsettle_seconds = 1\n"))
    source = (folder / "app.py").read_text()
    assert CORRECT in source
    # With no fault the return page and the webhook would both grant, so only the webhook is made careless.
    careless = f'    if event["type"] == "checkout.session.completed" and event["id"] in seen_ids:\n        {TWICE}\n'
    careless = careless.replace("user)", 'thing["client_reference_id"])') + '    seen_ids.add(event["id"])\n'
    anchor = '    if QUIRK == "refuses-others"'
    assert anchor in source
    faulty = source.replace(anchor, careless + anchor, 1).replace("def take(", "seen_ids = set()\n\n\ndef take(")
    (folder / "app.py").write_text(faulty)
    told = []

    async def note(progress, total, message):
        told.append((progress, message))

    async with serving(folder, env) as tools:
        begun = await tools.call("run", only=["pay", "duplicate"], wait_seconds=0)
        assert begun.startswith("STILL RUNNING")
        assert "still going" in await tools.refusal("run")
        waited = await tools.client.call_tool("wait", {"wait_seconds": 600}, progress_callback=note)
        said = waited.content[0].text
        assert said.startswith("FAIL: 1 finding") and "idempotence 0.00" in said and len(said) < 1500
        assert told and told == sorted(told) and await tools.call("wait") == said
        id = re.search(r"- (grants-duplicate-pay-\w+) \(idempotence\)", said)[1]

        said = await tools.call("finding", id=id)
        assert "! Stripe sends checkout.session.completed again" in said and "Actual: grants = 2" in said
        assert f"Did you mean {id}?" in await tools.refusal("finding", id=id[:-1])
        assert "There is no finding" in await tools.refusal("replay", id="../report")

        said = await tools.call("twin", of=id)
        assert len(re.findall(r"^charge ch_\w+ status=succeeded amount=500", said, re.M)) == 1
        event = re.search(r"^(evt_\w+) checkout.session.completed of cs_\w+: 200, 200$", said, re.M)[1]
        whole = json.loads((await tools.call("twin", of=id, id=event)).partition("\n")[2])
        assert whole["data"]["object"]["payment_status"] == "paid"
        plain = await tools.call("twin", kind="checkout")
        assert plain.startswith("pay, in") and re.search(r"completed of cs_\w+: 200$", plain, re.M)
        assert "\ncharge " not in plain and event not in plain
        assert "no object or event" in await tools.refusal("twin", id="ch_missing")
        assert "There are: " in await tools.refusal("twin", kind="zebra")
        assert "no trial for 'zebra'" in await tools.refusal("twin", of="zebra")

        assert (await result(tools, await tools.call("replay", id=id))).startswith("FAIL: it still fails")

    (folder / "app.py").write_text(source)
    async with serving(folder, env) as tools:
        assert (await result(tools, await tools.call("replay", id=id))).startswith("PASS")


async def test_a_run_is_cancelled_by_the_tool_by_the_protocol_and_by_leaving(tmp_path):
    pids = tmp_path / "started"
    hang = f"build = 'echo noise; touch {pids}; sleep 600'"
    folder, env = witness(tmp_path / "shop", ("[app]\n", f"[app]\n{hang}\n"))

    async def building():
        while not pids.exists():
            await asyncio.sleep(0.05)
        pids.unlink()
        children = (it for it in psutil.Process().children() if it.status() != psutil.STATUS_ZOMBIE)
        [server] = [it for it in children if it.cmdline()[-2:] == ["faultlab", "mcp"]]
        return server.children(recursive=True)

    def alive(processes):
        return [it for it in psutil.wait_procs(processes, timeout=20)[1] if it.status() != psutil.STATUS_ZOMBIE]

    async with serving(folder, env) as tools:
        await tools.call("run", wait_seconds=0)
        started = await building()
        assert (await tools.call("cancel")).startswith("CANCELLED") and started and not alive(started)

        call = asyncio.ensure_future(tools.call("run", wait_seconds=600))
        await building()
        call.cancel()
        assert (await result(tools, await tools.call("wait"))).startswith("CANCELLED")
        assert len(list(folder.glob(".faultlab/*/report.json"))) == 2

        await tools.call("run", wait_seconds=0)
        started = await building()
    assert not alive(started)


async def test_a_draft_a_failed_build_and_bad_input(tmp_path):
    (tmp_path / "service").mkdir()
    (tmp_path / "service/app.py").write_text(FLASK)
    witness(tmp_path / "broken", ('start = "python app.py serve"', 'start = "echo out of order; exit 4"'))
    async with serving(tmp_path) as tools:
        names = [it.name for it in (await tools.client.list_tools()).tools]
        assert names == ["init", "run", "wait", "cancel", "replay", "finding", "twin"]
        assert 'path = "/hooks/stripe"' in await tools.call("init", app="service")
        for tool, arguments, words in [
            ("init", {"app": "service"}, "never overwritten"),
            ("init", {"app": "missing"}, "no such folder"),
            ("init", {"app": "\0"}, "NUL"),
            ("run", {}, "faultlab.toml"),
            ("run", {"app": "broken", "only": ["duplicat"]}, "Did you mean duplicate?"),
            ("run", {"wait_seconds": -1}, "wait_seconds"),
            ("run", {"onyl": ["pay"]}, "onyl"),
            ("wait", {}, "Nothing has been started"),
            ("cancel", {}, "Nothing has been started"),
            ("finding", {"id": "x"}, "Call `run` first"),
            ("twin", {"run": "service"}, "not a run's folder"),
        ]:
            assert words in await tools.refusal(tool, **arguments)
        said = await result(tools, await tools.call("run", app="broken"))
        assert said.startswith("FAIL: the build failed") and "| out of order" in said
        assert "stored nothing of the twin" in await tools.refusal("twin")


def test_a_missing_folder_is_bad_usage(tmp_path):
    done = subprocess.run([*COMMAND, "mcp", tmp_path / "missing"], capture_output=True, text=True, input="")
    assert (done.returncode, done.stdout) == (2, "") and "no such folder" in done.stderr


async def test_a_wait_is_bounded_only_for_a_client_that_cannot_be_told_of_progress(tmp_path):
    serve = "from faultlab.agents.mcp import server; server._LONGEST_SILENCE = 0; server.build(server.Path()).run()"
    witness(tmp_path / "shop", ("[app]\n", "[app]\nbuild = 'sleep 600'\n"))
    heard = []

    async def told(progress, total, message):
        heard.append(message)

    async with connect("-c", serve, cwd=tmp_path / "shop") as tools:
        async with asyncio.timeout(60):
            silent = await tools.client.call_tool("run", {"wait_seconds": 3600})
        await tools.client.call_tool("wait", {"wait_seconds": 1.5}, progress_callback=told)
    assert silent.content[0].text.startswith("STILL RUNNING") and heard


async def test_a_server_that_is_ended_by_a_signal_keeps_its_run(tmp_path):
    folder, env = witness(tmp_path / "shop", ("[app]\n", "[app]\nbuild = 'sleep 600'\n"))
    async with serving(folder, env) as tools:
        await tools.call("run", wait_seconds=0.5)
        children = (it for it in psutil.Process().children() if it.status() != psutil.STATUS_ZOMBIE)
        [server] = [it for it in children if it.cmdline()[-2:] == ["faultlab", "mcp"]]
        server.terminate()
        async with asyncio.timeout(60):
            while not list(folder.glob(".faultlab/*/report.json")):
                await asyncio.sleep(0.05)
