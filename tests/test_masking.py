"""Which values are secret, where they are found, and that no spelling or remnant of one gets through."""

import json
import os
from urllib.parse import quote, quote_plus

import pytest

from faultlab.engine.trial.facts import brief
from faultlab.masking import Masker, masker_here
from faultlab.report import store
from faultlab.report.masked import masked
from tests.report import samples

RANDOM = "q7Zk2LmP9xWv4TbN8cRd3HsJ6yFg5AeU"
PEM = f"-----BEGIN RSA PRIVATE KEY-----\n{RANDOM * 2}\n{RANDOM[::-1]}==\n-----END RSA PRIVATE KEY-----"


@pytest.mark.parametrize(
    ("name", "value", "shown"),
    [
        ("MY_KEY", "made-up-token", "[masked:MY_KEY]"),
        ("DB_PASSWORD", "prod_password_1", "[masked:DB_PASSWORD]"),
        ("DB_PASSWORD", "$ecretWord1", "[masked:DB_PASSWORD]"),
        ("PGPASSWORD", "12345678", "[masked:PGPASSWORD]"),
        ("smtpPass", "open sesame", "[masked:smtpPass]"),
        ("SECRET_KEY_BASE", "0123456789abcdef", "[masked:SECRET_KEY_BASE]"),
        ("AWS_SECRET_ACCESS_KEY", f"/{RANDOM}", "[masked:AWS_SECRET_ACCESS_KEY]"),
        ("DB", "postgres://shop:p@ss/w0rd!@db:5432/shop", "postgres://shop:[masked:DB.password]@db:5432/shop"),
        ("DB", "postgres://shop:abc@db/shop", "postgres://[masked:DB.login]@db/shop"),
        ("CACHE_URL", "redis://:hunter2hunter2@cache", "redis://:[masked:CACHE_URL.password]@cache"),
        (
            "FEED_URL",
            "https://a.example/?page=2&api_key=abcd1234",
            "https://a.example/?page=2&api_key=[masked:FEED_URL.api_key]",
        ),
        ("DSN", "host=db password=abcd1234 user=shop", "host=db password=[masked:DSN.password] user=shop"),
        ("CONFIG", '{"client_secret": "abcd 1234"}', '{"client_secret": "[masked:CONFIG.client_secret]"}'),
        ("BILLING", "sk_" + "live_abcdefgh", "[masked:BILLING]"),
        ("GH", "ghp_" + "a" * 36, "[masked:GH]"),
        ("MAILER", RANDOM, "[masked:MAILER]"),
        ("CERT", PEM, "-----BEGIN RSA PRIVATE KEY-----\n[masked:CERT]\n-----END RSA PRIVATE KEY-----"),
    ],
)
def test_a_secret_becomes_a_token(name, value, shown):
    mask = Masker([(name, value)])
    assert mask(f"got {value} here") == f"got {shown} here"
    assert mask(shown) == shown
    assert mask.restore(shown) == value


@pytest.mark.parametrize(
    "line",
    [
        "PATH=/usr/local/bin:/usr/bin",
        "PWD=/home/ada/shop",
        "OLDPWD=/home/ada/shop",
        "SSH_AUTH_SOCK=/tmp/ssh-XXXXabcd/agent.12",
        "TLS_KEY_PATH=certs/server",
        "GOOGLE_APPLICATION_CREDENTIALS=/etc/shop/account.json",
        "NODE_ENV=production",
        "AUTH_PROVIDER=credentials",
        "NEXTAUTH_URL=http://localhost:3000",
        "API_KEY=1234567",
        "RETURN_URL=http://localhost:3000/thanks?to=ada@example.com",
        f"TAX_RATE=txr_1{RANDOM}",
        f"STRIPE_PRICE=price_{RANDOM}",
        "PRICE_LOOKUP_KEY=pro_monthly",
        f"STRIPE_KEY=pk_test_{RANDOM}",
        f"STRIPE_SECRET_KEY=sk_test_{'faultlab' * 4}",
        f"GITHUB_SHA={'0a1b2c3d4e' * 4}",
        "KEYBOARD_LAYOUT=us-international",
        "DATABASE_URL=postgres://shop@localhost:5432/shop",
    ],
)
def test_an_ordinary_value_stays_readable(line):
    assert Masker([tuple(line.split("=", 1))])(line) == line


@pytest.mark.parametrize(
    "spell", [json.dumps, repr, quote, quote_plus, lambda it: repr(it.encode()), lambda it: repr(json.dumps(it))]
)
def test_an_escaped_secret_is_masked(spell):
    secret = "pä\"s's\\ w/rd&\n+x"
    assert Masker([("PASSWORD", secret)])(spell(secret)).strip("b'\"") == "[masked:PASSWORD]"


@pytest.mark.parametrize("secret", [RANDOM, "my-own-tokenvaluehere", "hunter22", "correcthorsebattery"])
def test_what_a_cut_leaves_of_a_secret_is_masked(secret):
    mask, rest = Masker([("MY_KEY", secret)]), "and so on " * 20
    for size in range(4, len(secret)):
        head, tail = secret[:size], secret[-size:]
        assert mask(brief(f"{rest}{secret}", len(rest) + size)) == f"{rest}[masked:MY_KEY]…"
        assert mask(f"It ended: {tail} {rest}") == f"It ended: [masked:MY_KEY] {rest}"
        assert mask(f"{rest}{head}") == f"{rest}[masked:MY_KEY]"


def test_text_that_only_shares_words_with_a_secret_is_kept():
    mask = Masker([("A_SECRET", "checkout-session-secret"), ("B_KEY", f"sk_test_{RANDOM}"), ("C_PASS", "password")])
    text = f"checkout.session.completed: secret sk_test_{'faultlab' * 4} takes any sk_test_ key, passwordless. " * 3
    assert mask(text) == text


def test_a_token_depends_on_the_name_alone_and_tells_values_apart():
    mask = Masker([("MY_KEY", f"{RANDOM}-one"), ("MY_KEY", f"{RANDOM}-two"), ("OTHER_KEY", f"{RANDOM}-one")])
    assert mask(f"{RANDOM}-two {RANDOM}-one") == "[masked:MY_KEY.2] [masked:MY_KEY]"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
@pytest.mark.parametrize("file", ["app/.env", "app/.env.local", ".env", "app/server/.env"])
def test_dotenv_files_are_read_as_people_save_them(tmp_path, file, encoding):
    (tmp_path / "app" / "server").mkdir(parents=True)
    (tmp_path / "app" / ".env.d").mkdir()
    os.mkfifo(tmp_path / "app" / ".env.pipe")
    text = (
        'A_KEY=first-välue # why\r\nexport B_KEY=\'second value\'\r\nC_KEY="third\r\nvalue"\r\nD_KEY="never closed\r\n'
    )
    (tmp_path / file).write_bytes(text.encode(encoding))
    shown = masker_here(tmp_path / "app")("first-välue second value third\nvalue never closed")
    assert shown == "[masked:A_KEY] [masked:B_KEY] [masked:C_KEY] [masked:D_KEY]"


def test_a_dotenv_value_is_masked_as_it_is_expanded(tmp_path):
    (tmp_path / ".env").write_text("STEM=abcde\nMY_KEY=${STEM}-fghij\n")
    assert masker_here(tmp_path)("abcde-fghij") == "[masked:MY_KEY]"


def test_a_saved_value_is_never_restored_as_another():
    mask = Masker([("MY_KEY", "p@ss word 1")])
    assert mask.restore(mask.put_away("COPY", "p@ss word 1")) == "p@ss word 1"
    assert mask.restore(mask.put_away("LINK", "/in/p%40ss%20word%201")) is None


def test_a_secret_that_is_one_of_our_names_breaks_no_stored_run(tmp_path):
    mask = Masker([("A_PASSWORD", "duplicate"), ("B_PASSWORD", "idempotence"), ("C_PASSWORD", "delivered")])
    assert store.save(masked(samples.failing(), mask), tmp_path, {}, masker=mask) == []
    (finding,) = store.load_report(tmp_path).findings
    assert (finding.id, finding.axis) == (samples.ID, "idempotence")
    assert store.load_finding(tmp_path / "findings" / f"{samples.ID}.json")[1].faults[0].kind == "duplicate"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-be", "cp1252"])
@pytest.mark.parametrize("secret", ["Zx81£kq0Pw", "pässwörd-99", "hunter2hunteré", "k9€Lm2§Qw7"])
def test_a_dotenv_file_of_one_line_is_not_misread(tmp_path, encoding, secret):
    (tmp_path / ".env").write_bytes(f"A_KEY={secret}".encode(encoding))
    assert masker_here(tmp_path)(secret) == "[masked:A_KEY]"
