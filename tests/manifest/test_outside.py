import pickle

import pytest

from faultlab.errors import UsageError
from faultlab.manifest import load

HOST = '[outside."api.example.com"]\n'
ROUTES = HOST + '"POST /v1/users/{id}/seats" = {}\n"PUT /files/**" = {}\n"POST /no" = { status = 404 }\n'


@pytest.fixture
def read(tmp_path):
    def read(text):
        (tmp_path / "faultlab.toml").write_text(f'[app]\nstart = "serve"\n{text}\n')
        return load(tmp_path)

    return read


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("[outside.api.example.com]\nignore = true", "needs quotes round a host"),
        ('[outside."https://api.example.com"]\nignore = true', "is not a host"),
        ('[outside]\n"api.example.com" = true', "must be a table"),
        ('[outside."api.stripe.com"]\nignore = true', "the twin answers there"),
        (HOST, "is empty. Add ignore = true"),
        (HOST + "ignored = true", "has the unknown key ignored"),
        (HOST + 'ignore = "yes"', "must be true or false"),
        (HOST + '"/v1/a" = {}', "is not a route. Write a method and a path"),
        (HOST + '"POST api.example.com/a" = {}', "is not a route"),
        (HOST + '"SEND /a" = {}', "has no HTTP method"),
        (HOST + '"GET /**/a" = {}', "has ** inside it"),
        (HOST + '"GET /users/{id" = {}', "cannot be read"),
        (HOST + '"GET /users/:id" = {}', "Write a part that varies as {id}"),
        (HOST + '"GET /a/{id}?x=1" = {}\n"get /a/*/" = {}', "twice"),
        (HOST + '"GET /a" = 200', "GET /a: must be a table"),
        (HOST + '"GET /a" = { jsn = 1 }', "Did you mean json?"),
        (HOST + '"GET /a" = { json = 1, text = "" }', "has json and text. Keep one"),
        (HOST + '"GET /a" = { status = 99 }', "GET /a.status: must be greater than or equal to 200"),
        (HOST + '"GET /a" = { headers = { a = "b\\nc" } }', "has a line break"),
        (HOST + '"GET /a" = { file = "../keys.json" }', "is outside the app"),
        (HOST + '"GET /a" = { file = "keys.json" }', "there is no file 'keys.json'"),
        (ROUTES + '[facts.n]\ncalls = "POST /v1/a"', "Write a method, a host and a path"),
        (ROUTES + '[facts.n]\ncalls = "POST api.example.com/v1/users"', 'add "POST /v1/users" = {'),
        (ROUTES + '[facts.n]\ncalls = "POST api.example.com/no"', "answers 404, so no call takes effect"),
    ],
)
def test_a_mistake_is_named(read, text, said):
    with pytest.raises(UsageError) as raised:
        read(text)
    assert said in str(raised.value)


@pytest.mark.parametrize(
    ("written", "kept"),
    [
        ("post https://API.example.com/v1/users/*/seats/?x=1", "POST api.example.com/v1/users/*/seats"),
        ("POST api.example.com/v1/users/7/seats", None),
        ("PUT *.example.com/files/a/{name}.pdf", None),
        ("POST api.resend.com/emails", None),
    ],
)
def test_a_calls_fact_may_name_any_calls_that_are_answered(read, written, kept):
    manifest = read(f'{ROUTES}[facts.n]\ncalls = "{written}"')
    assert manifest.facts["n"].calls == (kept or written)
    assert pickle.loads(pickle.dumps(manifest)) == manifest
