import json
from dataclasses import dataclass

import pytest

from faultlab.engine.outcome import Outcome
from faultlab.engine.plan import Plan
from faultlab.stories import STORIES
from faultlab.testing.background import Background
from tests.support.running import built_witness, need_postgres


@dataclass
class Seen:
    """A trial, as the witness app wrote it down."""

    outcome: Outcome
    diary: list[dict]
    twin: object

    def __call__(self, what, **matching):
        return [it for it in self.diary if it["what"] == what and matching.items() <= it.items()]

    @property
    def types(self):
        return [event["type"] for event in self("event")]

    @property
    def processes(self):
        return len({entry["pid"] for entry in self.diary})

    def statuses(self, path):
        return [call["status"] for call in self("call") if call["path"].startswith(path)]


def stage(folder, *edits):
    background = Background()

    async def play(faults, story, passes):
        await pool.run(Plan(STORIES["pay"].steps))
        diary = copy.app.data_dir / "diary"
        diary.write_text("")
        outcome = await pool.run(Plan(STORIES[story].steps, faults))
        assert outcome.all_fired, outcome.history
        assert (outcome.verdict.status == "pass") == passes, outcome.verdict
        return Seen(outcome, list(map(json.loads, diary.read_text().splitlines())), copy.twin)

    try:
        pool, copy = background.run(background.cleanup.enter_async_context(built_witness(folder, *edits)))
        yield lambda *faults, story="pay", passes=True: background.run(play(faults, story, passes))
    finally:
        background.close()


@pytest.fixture(scope="module")
def play(tmp_path_factory):
    yield from stage(tmp_path_factory.mktemp("witness"))


@pytest.fixture(scope="module")
def play_with_reconcile(tmp_path_factory):
    job = ("[app]\n", '[app]\nreconcile = "python app.py reconcile"\n')
    yield from stage(tmp_path_factory.mktemp("witness"), job)


@pytest.fixture(scope="module")
def play_on_postgres(tmp_path_factory):
    need_postgres()
    yield from stage(tmp_path_factory.mktemp("witness"), ("sqlite:///{data_dir}/shop.db", "postgres"))
