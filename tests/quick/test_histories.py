"""Storing a run's log, and `faultlab grade`."""

import gzip
import json
import subprocess

import pytest

from faultlab.engine import report_of
from faultlab.engine.results import Finding
from faultlab.engine.triage.cases import Triage
from faultlab.errors import UsageError
from faultlab.masking import masker_here
from faultlab.report import histories, sequence, store
from tests.quick.fake_app import CAN, PAID, FakeApp, counts_repeats, fault, plan
from tests.report import samples
from tests.support.running import COMMAND


@pytest.fixture
async def app():
    app = FakeApp(counts_repeats)
    await app.sweep(
        plan("pay", fault("duplicate", "pay", PAID)), plan("full_refund", fault("write_fails", "pay", "credits"))
    )
    await Triage(app, CAN).examine()
    return app


def grade(folder):
    return subprocess.run([*COMMAND, "grade", folder, "--json", "/dev/stdout"], capture_output=True, text=True)


def test_every_trial_is_stored_and_gives_the_same_report(app, tmp_path):
    assert store.save(report_of(app.log), tmp_path, {}, log=app.log) == []
    loaded = histories.load(tmp_path / store.HISTORIES_NAME)
    assert [(role, it.plan, it.history) for role, it in loaded] == [(role, it.plan, it.history) for role, it in app.log]
    graded = grade(tmp_path)
    assert (graded.returncode, graded.stdout) == (1, (tmp_path / store.REPORT_NAME).read_text())


def test_the_verdict_comes_from_the_histories_and_not_from_the_stored_report(app, tmp_path):
    store.save(report_of(app.log), tmp_path, {}, log=app.log)
    file = tmp_path / store.HISTORIES_NAME
    file.write_bytes(gzip.compress(gzip.decompress(file.read_bytes()).replace(b'"actual":2', b'"actual":1')))
    graded = grade(tmp_path)
    assert (graded.returncode, json.loads(graded.stdout)["scores"]["idempotence"]) == (0, 1)


def test_a_run_of_the_first_release_keeps_its_verdict():
    graded = grade(samples.FORMAT_1)
    assert graded.returncode == 1 and "stored without its histories" in graded.stderr


def test_what_the_first_release_stored_as_english_is_still_shown():
    stalled = {"entry": "stalled", "step": "buy", "who": "a", "text": "buy is answered 500", "excuse": ""}
    history = [{"entry": "noted", "what": "exit", "text": "its server exited"}, stalled]
    finding = Finding.model_validate(samples.finding().model_dump() | {"history": history, "rule": "progress"})
    assert [(row.kind, row.text) for passage in sequence.draw(finding) for row in passage.rows] == [
        ("note", "The app is started again: its server exited"),
        ("wrong", "buy is answered 500"),
    ]


@pytest.mark.parametrize(
    "damage",
    [
        lambda packed: packed[:-40],
        lambda packed: b"mine",
        lambda packed: gzip.compress(b"[]"),
        lambda packed: gzip.compress(b"\n".join(gzip.decompress(packed).splitlines()[:3])),
        lambda packed: gzip.compress(gzip.decompress(packed).replace(b'"do":"pay"', b'"do":"fly"')),
    ],
)
def test_a_damaged_file_is_named(app, tmp_path, damage):
    (tmp_path / "stored").write_bytes(damage(histories.render(app.log, None)))
    with pytest.raises(UsageError, match="stored is damaged"):
        histories.load(tmp_path / "stored")


def test_a_file_of_the_users_is_not_replaced(app, tmp_path):
    (tmp_path / store.HISTORIES_NAME).write_bytes(mine := gzip.compress(b"mine"))
    assert "is not faultlab's" in store.save(report_of(app.log), tmp_path, {}, log=app.log)[0]
    assert (tmp_path / store.HISTORIES_NAME).read_bytes() == mine


def test_secrets_are_masked(app, tmp_path, monkeypatch):
    monkeypatch.setenv("MY_TOKEN", "made-up-token")
    app.log.summary.notes.append("It printed made-up-token")
    text = gzip.decompress(histories.render(app.log, masker_here(tmp_path))).decode()
    assert "It printed [masked:MY_TOKEN]" in text
