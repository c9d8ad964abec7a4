"""The three tools, through the SDK's client."""

import asyncio
import os
import re
import shlex
import sys
from contextlib import asynccontextmanager

import psutil
import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer
from mcp import Client

from faultlab.agents import extra
from faultlab.agents.tools import build_server, docs
from faultlab.benchmark.installing import lend_interpreter
from faultlab.errors import UsageError
from faultlab.faults import FAULTS
from tests.app.packages import node_with_sdks
from tests.support.mcp import Tools, connect
from tests.support.needs import need

SERVE = """
import pathlib, sys
from faultlab.agents.tools import build_server
build_server(pathlib.Path(sys.argv[1]), sys.argv[2], sys.argv[3:]).run()
"""
NO_TWIN = "http://127.0.0.1:1"
SHOP = """<title>Shop</title><h1>Packs</h1>
<label>Name <input id=name></label><label>Size <select><option>small<option>large</select></label>
<button onclick="fetch('/data.txt').then(it => it.text()).then(it => out.textContent =
  it + document.getElementById('name').value + ' ' + document.querySelector('select').value)">Greet</button>
<p id=out></p><a href="{twin}/pay">Pay</a><a href="{twin}/away">Away</a><a href="file://{secret}">File</a>
<img src="{other}/pixel"><script>new WebSocket("{other}/socket".replace("http", "ws")); missing()</script>
"""


@asynccontextmanager
async def in_process(workspace, prefix=(), twin=NO_TWIN):
    async with Client(build_server(workspace, twin, prefix)) as client:
        yield Tools(client)


def hiding(folder, workspace):
    """A sandbox like the harness's, in which `folder` is empty."""
    need("bwrap")
    mounts = ["--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc", "--tmpfs", folder]
    return ["bwrap", "--unshare-pid", "--die-with-parent", *map(str, [*mounts, "--bind", workspace, workspace])]


async def ended(pid):
    for _ in range(200):
        try:
            if psutil.Process(pid).status() == psutil.STATUS_ZOMBIE:
                return True
        except psutil.NoSuchProcess:
            return True
        await asyncio.sleep(0.05)
    return False


async def test_the_terminal_over_stdio(tmp_path):
    async with connect("-c", SERVE, tmp_path, NO_TWIN, env={"MODEL_KEY": "hush"}) as tools:
        assert tuple(it.name for it in (await tools.client.list_tools()).tools) == (
            "terminal",
            "browser",
            "search_docs",
        )
        said = await tools.call("terminal", command='pwd; echo "key=$MODEL_KEY $#" >&2; cat; exit 3')
        assert said == f"{tmp_path}\nkey= 0\n[Exit status 3]"

        large = "é" * 100_000
        await tools.call("terminal", command=f"cat > large <<'END'\n{large}\nEND")
        assert (tmp_path / "large").read_text("utf-8") == f"{large}\n"
        said = await tools.call("terminal", command=r"seq 200000; printf '\xff\0'; yes | head -1")
        assert said.startswith("1\n2\n") and "bytes left out" in said and len(said) < 13000
        assert said.endswith("200000\n\ufffdy\n[Exit status 0]")

        started = await tools.call("terminal", command="sleep 600 & echo $!; (setsid sleep 600 & echo $!)")
        servers = [int(pid) for pid in started.split()[:2]]
        said = await tools.call("terminal", command="sleep 600 & echo $! > slow; wait", timeout_seconds=2)
        assert "Stopped after 2 s" in said and await ended(int((tmp_path / "slow").read_text()))
        assert await tools.call("terminal", command="kill -0 {} {}".format(*servers)) == "[Exit status 0]"

        assert "NUL" in await tools.refusal("terminal", command="echo \0")
        assert "timeout_seconds" in await tools.refusal("terminal", command="true", timeout_seconds=0)
        assert "timeout" in await tools.refusal("terminal", command="true", timeout=5)
    assert [await ended(pid) for pid in servers] == [True, True]


async def test_a_cancelled_command_is_stopped_and_a_lost_shell_is_replaced(tmp_path, monkeypatch):
    # Digits after a NUL must not be read as an octal escape.
    monkeypatch.setattr("secrets.token_hex", lambda _=None: "0123456701234567")
    async with in_process(tmp_path) as tools:
        call = asyncio.ensure_future(tools.call("terminal", command="echo $$ > draft; mv draft pid; sleep 600"))
        while not (tmp_path / "pid").exists():
            await asyncio.sleep(0.02)
        call.cancel()
        assert await ended(int((tmp_path / "pid").read_text()))

        server = int((await tools.call("terminal", command="sleep 600 & echo $!")).split()[0])
        os.kill(os.getsid(server), 9)
        await asyncio.sleep(0)
        await tools.call("terminal", command="true")
        assert await ended(server)
        assert await tools.call("terminal", command="echo back") == "back\n[Exit status 0]"


async def test_a_sandbox_that_does_not_start_is_explained(tmp_path):
    async with in_process(tmp_path, ["no-such-sandbox"]) as tools:
        assert "no-such-sandbox is not on PATH" in await tools.refusal("terminal", command="true")
    with pytest.raises(UsageError, match="no such folder"):
        build_server(tmp_path / "missing", NO_TWIN)
    with pytest.raises(UsageError, match=r"agents extra.*faultlab\[agents\]"):
        extra.require("no_such_package")


async def test_the_browser_uses_the_workspace_and_the_twin_and_nothing_else(tmp_path):
    need("chromium")
    workspace, hidden, reached = tmp_path / "workspace", tmp_path / "hidden", []
    workspace.mkdir(), hidden.mkdir()
    (hidden / "secret.txt").write_text("the solution")

    async def note(request):
        reached.append(request.path)
        return web.Response(text="the solution")

    async def stand_in(request):
        if request.path == "/away":
            raise web.HTTPFound(f"{other_url}/redirected")
        return web.Response(text="<h1>Pay here</h1>" + "<p>terms and conditions</p>" * 300, content_type="text/html")

    apps = [web.Application(), web.Application()]
    for app, handler in zip(apps, (note, stand_in), strict=True):
        app.router.add_get("/{path:.*}", handler)
    async with TestServer(apps[0]) as other, TestServer(apps[1]) as twin:
        other_url, twin_url = (f"http://127.0.0.1:{it.port}" for it in (other, twin))
        (workspace / "index.html").write_text(SHOP.format(twin=twin_url, other=other_url, secret=hidden / "secret.txt"))
        (workspace / "data.txt").write_text("Hello, ")
        async with connect("-c", SERVE, workspace, twin_url, *hiding(hidden, workspace)) as tools:
            assert "No page is open" in await tools.refusal("browser", action="read")
            serve = f"{shlex.quote(sys.executable)} -u -m http.server -b 127.0.0.1 0 > log 2>&1 &"
            said = await tools.call("terminal", command=f"{serve} until grep -s port log; do sleep 0.1; done")
            home = f"http://localhost:{re.search(r'port ([0-9]+)', said)[1]}/"

            page = await tools.call("browser", action="open", url=home)
            assert page.startswith(f"Shop <{home}>") and 'heading "Packs"' in page
            assert "Script error: missing is not defined" in page and f"Could not reach {other_url}/pixel" in page
            name = re.search(r'textbox "Name" \[ref=(\w+)', page)[1]
            await tools.call("browser", action="fill", target=name, text="Ada")
            await tools.call("browser", action="fill", target="select", text="large")
            assert "Hello, Ada large" in await tools.call("browser", action="click", target="button")
            assert "3 elements match" in await tools.refusal("browser", action="click", target="a")
            assert "Nothing on the page matches" in await tools.refusal("browser", action="click", target="e999")
            assert "needs a target" in await tools.refusal("browser", action="fill", text="x")

            assert (await tools.call("browser", action="click", target="text=File")).startswith("Shop <")
            page = await tools.call("browser", action="click", target="text=Pay")
            assert "Pay here" in page and "with offset 6000" in page and len(page) < 6500
            assert "Pay here" not in await tools.call("browser", action="read", offset=6000)

            for url in (f"file://{hidden}/secret.txt", f"view-source:{home}", other_url, "http://[", "about:blank"):
                assert "reaches only the twin" in await tools.refusal("browser", action="open", url=url)
            assert "/redirected" in await tools.refusal("browser", action="open", url=f"{twin_url}/away")
            assert "Packs" in await tools.call("browser", action="open", url=home)
    assert reached == []


@pytest.mark.parametrize(
    ("query", "section"),
    [
        ("How do I verify a webhook signature?", "Verifying signatures"),
        ("idempotency key", "Idempotency keys"),
        ("subscription current_period_end missing", "Fields that moved in basil"),
        ('declined "test card" OR (NEAR*', "Test cards"),
    ],
)
async def test_the_notes_answer(tmp_path, query, section):
    (tmp_path / "package.json").write_text("{}")
    async with in_process(tmp_path) as tools:
        said = await tools.call("search_docs", query=query)
        assert section in said and "No Stripe SDK is installed" in said
        assert "Give some words" in await tools.refusal("search_docs", query=" ?* the ")


def test_the_notes_name_no_fault():
    text = " ".join(f"{it.title} {it.text}" for it in docs.notes())
    # Stripe's own error codes, after which two faults are named.
    named = {kind for kind in FAULTS if "_" in kind and re.search(rf"\b{kind}\b", text)}
    assert named == {"rate_limit", "lock_timeout"} and "faultlab" not in text.lower()


async def test_the_installed_python_sdk_is_searched(tmp_path):
    (tmp_path / "requirements.txt").touch()
    lend_interpreter(tmp_path)
    async with in_process(tmp_path) as tools:
        said = await tools.call("search_docs", query="checkout Session create success_url")
        assert "[Python SDK] checkout.SessionCreateParams.success_url\nsuccess_url: NotRequired[str]\nThe URL" in said
        said = await tools.call("search_docs", query="Refund.create")
        assert re.search(r"\] Refund\.create\ndef create\(.*\nWhen you create a new refund", said) and len(said) < 9000


@pytest.mark.parametrize("package", ["stripe18", "stripe23"])
async def test_a_node_sdk_is_searched_once_it_is_installed(tmp_path, package):
    (tmp_path / "package.json").write_text("{}")
    async with in_process(tmp_path) as tools:
        assert "[Node SDK]" not in await tools.call("search_docs", query="charge amount_refunded")
        source = shlex.quote(str(node_with_sdks() / package))
        copy = (
            "find . -name 'Charges*.d.ts' -o -name package.json | xargs cp --parents -t \"$OLDPWD/node_modules/stripe\""
        )
        await tools.call("terminal", command=f"mkdir -p node_modules/stripe && cd {source} && {copy}")
        said = await tools.call("search_docs", query="charge amount_refunded")
        assert "[Node SDK] Charge.amount_refunded\namount_refunded: number;\nAmount in cents" in said


async def test_links_lead_nowhere_that_the_terminal_cannot_go(tmp_path):
    workspace, hidden = tmp_path / "workspace", tmp_path / "hidden"
    (hidden / "stripe").mkdir(parents=True)
    (hidden / "stripe/secret.d.ts").write_text("/** Zebra, the solution. */\ninterface Secret {\n")
    workspace.mkdir()
    (workspace / "package.json").write_text("{}")
    (workspace / "node_modules").symlink_to(hidden)
    async with in_process(workspace) as tools:
        assert "the solution" in await tools.call("search_docs", query="zebra")
    async with in_process(workspace, hiding(hidden, workspace)) as tools:
        assert "Nothing matches" in await tools.call("search_docs", query="zebra")
        assert "No such file" in await tools.call("terminal", command="cat node_modules/stripe/secret.d.ts")

    (workspace / "node_modules").unlink()
    package = workspace / "node_modules/stripe"
    package.mkdir(parents=True)
    (package / "own.d.ts").write_text("/** Zebra, a real comment. */\ninterface Own {\n")
    (package / "file.d.ts").symlink_to(hidden / "stripe/secret.d.ts")
    (package / "folder").symlink_to(hidden)
    os.mkfifo(package / "pipe.d.ts")
    async with in_process(workspace) as tools:
        said = await tools.call("search_docs", query="zebra")
        assert "a real comment" in said and "the solution" not in said


async def test_a_long_command_is_not_silent(tmp_path):
    async def told(progress, total, message):
        (tmp_path / "heard").touch()

    async with in_process(tmp_path) as tools:
        arguments = {"command": "until [ -e heard ]; do sleep 0.1; done; echo ended", "timeout_seconds": 60}
        result = await tools.client.call_tool("terminal", arguments, progress_callback=told)
    assert "ended" in result.content[0].text
