"""What the shims note of the app's own code."""

from pathlib import Path

import certifi
from aiohttp import web

from faultlab.engine.trace import Handling
from faultlab.engine.triage.diagnosis.sources import Sources
from tests.support.needs import need

RUBY = """require "net/http"
def post(_path) = yield
def charge
  Net::HTTP.post(URI("https://api.stripe.com/v1/charges"), form)
end
def form
  "amount=1"
end
post "/orders" do
  puts charge.code
end
"""
SDK = "libs/stripe's sdk"
PHP = {
    f"{SDK}/data/ca-certificates.crt": Path(certifi.where()).read_text(encoding="utf-8"),
    f"{SDK}/lib/HttpClient/CurlClient.php": r"""<?php namespace Stripe\HttpClient;
class CurlClient {
    public function executeRequestWithRetries($opts, $absUrl = null)
    {
        return __LINE__;
    }
}""",
    f"{SDK}/lib/StripeObject.php": "<?php namespace Stripe; class StripeObject { function &__get($k) { return $k; } }",
    "shop.php": rf"""<?php namespace Shop;
require "{SDK}/lib/HttpClient/CurlClient.php"; require "{SDK}/lib/StripeObject.php";
function charge() {{
    return (new \Stripe\HttpClient\CurlClient)->executeRequestWithRetries([]);
}}
echo (new \Stripe\StripeObject)->type;
echo charge();
""",
}
PYTHON = {
    "main.py": "import asyncio, shop\nprint(asyncio.run(shop.Till().pay()), shop.Till.pay.__doc__, shop.price())",
    "shop.py": """def price(): return 5
class Till:
    async def pay(self):
        "Pays."
        return price() + price()
""",
}


def places(stack):
    return [(it.file, it.line, it.name) for it in stack]


async def marks_of(app, command, printed):
    """The command prints the same with tracing as without."""
    for on in (False, True):
        app.marks.turn(on=on)
        output = await app.run(command)
        assert (output.stdout.strip(), output.stderr) == (printed, "")
    return app.marks.take()


async def test_python_notes_only_the_watched_functions_and_leaves_no_trace_in_bytecode(open_app):
    app = await open_app(start="true", files=PYTHON)
    for watched, marked in [((), []), ([("shop.py", "pay")], [("shop.py", 4, "pay")]), ([("other.py", "pay")], [])]:
        app.marks.watched = set(watched)
        app.marks.turn(on=False)
        output = await app.run("python3 main.py")
        assert (output.stdout.strip(), output.stderr) == ("10 Pays. 5", "")
        assert [places(it.stack)[0] for it in app.marks.take()] == marked
    assert "unwatched" not in app.shell.shims


async def test_python_says_that_it_cannot_watch_the_script_that_it_runs(open_app):
    app = await open_app(start="true", files=PYTHON)
    app.marks.watched = {("shop.py", "pay")}
    app.marks.turn(on=False)
    await app.run("python3 shop.py")
    assert "unwatched" in app.shell.shims


async def test_ruby_notes_each_line_and_the_one_that_calls_stripe(open_app, serve_stripe):
    async def stripe(_):
        return web.json_response({})

    need("ruby")
    app = await open_app(start="true", files={'shop "é".rb': RUBY})
    await serve_stripe(app, stripe)
    marks = await marks_of(app, "ruby shop*.rb", "200")
    [call] = [it.stack for it in marks if it.kind == "stripe"]
    [named] = Sources(open_app.folder).named((Handling("", "", {call: None}),))
    assert [(it.line, it.name) for it in next(iter(named.ran))] == [
        (4, "charge"),
        (10, "POST /orders"),
        (2, "post"),
        (9, "<module>"),
    ]
    assert {it.file for mark in marks for it in mark.stack} == {'shop "é".rb'}
    lines = [it.stack[0].line for it in marks if it.kind == "line"]
    assert lines[lines.index(7) - 1 :][:3] == [4, 7, 4]


async def test_php_notes_where_the_app_uses_the_sdk(open_app):
    need("php")
    marks = await marks_of(await open_app(start="true", files=PHP), "php shop.php", "type5")
    assert [(it.kind, places(it.stack)) for it in marks] == [
        ("line", [("shop.php", 6, "<module>")]),
        ("stripe", [("shop.php", 4, "charge"), ("shop.php", 7, "<module>")]),
    ]
