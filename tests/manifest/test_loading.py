import codecs

import pytest

from faultlab.errors import UsageError
from faultlab.manifest import load

APP = '[app]\nstart = "serve {port}"\n'
WITH_DATABASE = APP + 'database = "sqlite:///{data_dir}/x.db"\n'
SHOP = """
[app]
setup = "python manage.py migrate"
start = "uvicorn shop:app --port {port} --log-level ${LEVEL:-info}"
database = "sqlite:///{data_dir}/shop.db"

[app.env]
DATABASE_URL = "{database_url}"
PRICE_ID = "{price.pack}"
WORKERS = 2
DEBUG = false

[webhook]
path = "/stripe/webhook"

[prices.pack]
amount = 500
metadata = { credits = 100, name = "Crédits" }

[steps]
signup = { post = "/signup", json = { email = "{email}" }, save = { token = "token" } }
buy = [{ get = "/cart" }, { post = "/checkout", headers = { Authorization = "Bearer {token}" } }]

[facts.credits]
sql = "select credits::int, ':x' from users where email = :email -- or :y"
expect = "100 * (payments - full_refunds)"

[job]
run = "python migrate.py {price.pack}"
"""


@pytest.fixture
def loaded(tmp_path):
    def loaded(text, **extra_env):
        (tmp_path / "faultlab.toml").write_bytes(text if isinstance(text, bytes) else text.encode())
        return load(tmp_path, extra_env)

    return loaded


def test_an_ordinary_manifest(loaded, tmp_path):
    manifest = loaded(SHOP, DEBUG="1")
    assert manifest.folder == tmp_path
    assert (manifest.app.env["WORKERS"], manifest.app.env["DEBUG"]) == ("2", "1")
    assert (manifest.app.settle_seconds, manifest.webhook.events, manifest.checks.skip) == (3, ("*",), ())
    assert manifest.prices["pack"].metadata["credits"] == "100"
    (signup,) = manifest.steps["signup"]
    assert (signup.method, signup.path, signup.body) == ("POST", "/signup", {"email": "{email}"})
    assert manifest.mentions("buy", "token")
    assert not manifest.mentions("buy", "purchase")
    assert not manifest.mentions("refund", "token")
    assert manifest.facts["credits"].names == {"email"}
    assert load(tmp_path / "faultlab.toml", {"DEBUG": "1"}) == manifest


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_files_as_editors_save_them(loaded, encoding, newline):
    assert loaded(SHOP.replace("\n", newline).encode(encoding)) == loaded(SHOP)


MISTAKES = [
    ("", "app: is missing"),
    ("[app]\nstart = serve", "line 2, column 9). Text needs quotes"),
    ("[app]\nstart = \u201cserve\u201d", "curly quotes"),
    ('[app]\nstart = "a\\d"', "single quotes"),
    (f"```toml\n{APP}```", "Markdown fence"),
    (APP + "setup = 'python\u00a0seed.py'", "app.setup: holds the character NO-BREAK SPACE"),
    (
        APP + "[facts.a]\nrun = 'x'\nexpect = 'payments \u2013 1'",
        "facts.a.expect: holds the character EN DASH",
    ),
    (APP + APP, "given twice"),
    (APP + "[steps]\nbuy = { post = '/',\n}", "same line"),
    ("[app]\nstrat = 'x'", "app.strat: unknown key. Did you mean start?"),
    (APP + "DEBUG = '1'", "belongs under [app.env]"),
    ("start = 'x'", "start: unknown key. It belongs under [app]"),
    ("path = '/etc'\n" + APP, "path: unknown key. It belongs under [webhook]"),
    (APP + "[webhooks]\npath = '/'", "Did you mean webhook?"),
    (APP + "port = '80'", "app.port: must be a whole number"),
    (APP + "port = 70000", "app.port: must be less than or equal to 65535"),
    (APP + "settle_seconds = nan", "app.settle_seconds: must be"),
    (APP + "worker = ' '", "app.worker: is empty"),
    (APP + "database = 'postgres://localhost/dev'", "throw-away server"),
    (APP + "database = 'sqlite:///{port}.db'", "app.database: {port} has no value yet"),
    (APP + "[app.env]\nA = '{database_url}'", "app.env.A: uses {database_url}, but there is no database"),
    (APP + "[app.env]\nA = '{prot}'", "app.env.A: unknown placeholder {prot}. Did you mean {port}?"),
    (APP + "[app.env]\nA = '{CHECKOUT_SESSION_ID}'", "write {{CHECKOUT_SESSION_ID}}"),
    (APP + "[app.env]\nA = '{email}'", "only steps and facts"),
    (APP + "[app.env]\nA = '{price.pro}'", "Add [prices.pro]"),
    (APP + "[app.env]\nA = '{price.pak}'\n[prices.pack]\namount = 1", "Did you mean {price.pack}?"),
    (APP + "[app.env]\nA = [1]", "app.env.A: must be text"),
    (APP + '[app.env]\nA = "\\u0000"', "NUL"),
    (APP + "[webhook]\npath = 'hook'", "webhook.path: 'hook' is not a path in the app"),
    (APP + "[webhook]\npath = '/'\napi_version = 2020-08-27", "must be text in quotes"),
    (APP + "[webhook]\npath = '/'\nevents = []", "webhook.events: is empty"),
    (APP + "[prices.a]\namount = 4.99", "minor units"),
    (APP + "[prices.a]\namount = 1\nmetadata = { a = '{price.a}' }", "prices.a.metadata: {price.a} has no value yet"),
    (APP + "[prices]\namount = 4", "Write [prices.NAME]"),
    (APP + "[prices.a]\namount = 1\ninterval = 'monthly'", "Did you mean month?"),
    (APP + "[prices]\na = { amount = 1, id = 'x' }\nb = { amount = 1, id = 'x' }", "prices.b.id: prices.a"),
    (APP + "[steps]\nsign_up = { post = '/' }", "steps.sign_up: unknown step. Did you mean signup?"),
    (APP + "[steps]\nbuy = '/buy'", "Write a request like"),
    (APP + "[steps]\nbuy = {}", "steps.buy: needs one of get, post"),
    (APP + "[steps]\nbuy = [{ get = '/' }, { get = '/', run = 'x' }]", "steps.buy[1]: has get and run"),
    (APP + "[steps]\nbuy = { post = '/', body = {} }", "steps.buy.body: unknown key"),
    (APP + "[steps]\nbuy = { post = '/', json = {}, form = {} }", "has json and form"),
    (
        APP + "[steps]\nbuy = { post = '/', json = { a = ['{emial}'] } }",
        "steps.buy.json: unknown placeholder",
    ),
    (APP + "[steps]\nbuy = { post = '/', json = { a = 2020-01-01 } }", "JSON lacks"),
    (APP + "[steps]\nbuy = { run = 'x', save = { a = 're:(' } }", "steps.buy.save.a: '(' is not a regular"),
    (APP + "[steps]\nbuy = { run = 'x', save = { a = 're:x' } }", "has no group"),
    (APP + "[steps]\nbuy = { run = 'x', save = { port = 'a' } }", "Choose another name"),
    (APP + "[facts.a]\nexpect = '1'", "facts.a: needs one of sql, get, run, mail"),
    (APP + "[facts.a]\nsql = 'select 1'", "no SQL database to ask"),
    (APP + "[facts.a]\nget = '/'", "no pick"),
    (APP + "[facts.a]\nget = '/'\npick = 'a..b'", "facts.a.pick: 'a..b' is not a path"),
    (APP + "[facts.a]\nget = '/'\npick = 'len(a)'", "is not a path"),
    (APP + "[facts.a]\nrun = 'x'\nexpect = 'payment * 2'", "unknown name payment. Did you mean payments?"),
    (APP + "[facts.a]\nrun = 'x'\nexpect = 'status = 1'", "is not an expression"),
    (APP + "[facts.a]\nrun = 'x'\nexpect = 'status.upper'", "syntax that expect lacks"),
    (APP + "[facts.a]\nrun = 'x'\nexpect = 'open(1)'", "unknown function open"),
    (WITH_DATABASE + "[facts.a]\nsql = 'select :mail'", "unknown placeholder :mail. Did you mean :email?"),
    (WITH_DATABASE + "[facts.a]\nsql = \"select 1 where a = '{email}'\"", "Write :email"),
    (WITH_DATABASE + "[facts.a]\nsql = \"select 1 where a = ':email'\"", "Remove the quotes"),
    (APP + "#" * 300_000, "limit of 256 KB"),
    (APP + "a = " + "[" * 5000 + "]" * 5000, "nested more than 32"),
    (APP + "a." * 50_000 + "a = 1", "nested more than 32"),
    (APP + "port = " + "9" * 5000, "not valid TOML"),
    (APP.encode() + b"# caf\xe9", "line 3 is not UTF-8"),
    (codecs.BOM_UTF16_LE + b"a", "not UTF-8"),
]


@pytest.mark.parametrize(("text", "said"), MISTAKES, ids=[said for _, said in MISTAKES])
def test_a_mistake_is_named_with_its_mend(loaded, text, said):
    with pytest.raises(UsageError) as raised:
        loaded(text)
    assert said in str(raised.value)
    assert str(raised.value).count("faultlab.toml: ") == 1


@pytest.mark.parametrize("prefix", ["sk", "rk", "pk"])
@pytest.mark.parametrize("line", ["[app.env]\nKEY = '%s'", "# was %s", "worker = %s", "worker = 'K=%s run'"])
def test_a_live_key_is_refused_and_not_repeated(loaded, prefix, line):
    with pytest.raises(UsageError, match="live Stripe key") as raised:
        loaded(APP + line % f"{prefix}_live_abcdefgh123")
    assert "abcdefgh123" not in str(raised.value)


def test_a_live_key_is_refused_on_the_command_line(loaded):
    with pytest.raises(UsageError, match=r"app\.env\.KEY: holds a live"):
        loaded(APP, KEY="sk_live_1")


def test_look_alikes_are_not_refused(loaded):
    sql = "select data #>> '{email}', tags[1:n], '\u2013' from task_live_queue where id = :customer"
    manifest = loaded(WITH_DATABASE + f'# never use sk_live_ keys\n[facts.a]\nsql = "{sql}"')
    assert manifest.facts["a"].names == {"customer"}


def test_a_missing_file_points_to_init(tmp_path):
    with pytest.raises(UsageError, match="faultlab init"):
        load(tmp_path)
