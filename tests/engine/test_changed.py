"""`--changed` finds a bug in an edited function, and spends few trials elsewhere."""

import pytest

from faultlab import environments, manifest
from faultlab.benchmark.grading import exported
from faultlab.engine import Run
from faultlab.engine.memory import record
from faultlab.engine.memory.outline import outline_of
from faultlab.engine.options import Options
from tests.support.apps import prepare_app


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setattr(record, "_folder", lambda: tmp_path / "runs")


def as_after_a_whole_run(app):
    record.Record(settings=record.settings_of(app), outline=outline_of(app.folder, {})).keep(app)
    return app


@pytest.fixture
def shop():
    with exported("credit-packs") as folder:
        file = folder / "faultlab.toml"
        file.write_text(file.read_text().replace("[app]", "[app]\nsettle_seconds = 0.5"))
        yield as_after_a_whole_run(manifest.load(folder))


async def run_changed(app, *only):
    run = Run(app, Options(only=only, jobs=1, remembers=True, changed=True))
    await run.execute()
    return run


async def test_a_bug_in_the_edited_function_is_found_and_no_story_is_played_twice(shop):
    file = "shop/credits.py"
    (shop.folder / file).write_bytes(environments.files_of("credit-packs", "early-refund-dropped")[file])
    run = await run_changed(shop, "abandon", "full_refund", "reverse", "network_reset")
    report = run.report()
    assert report.changed == ["record_reversal in shop/credits.py"] and report.verdict == "fail"
    assert any("partial run" in it for it in report.notes)
    assert report.grid["full_refund"] == {"": "pass", "no_return": "pass", "reverse": "fail"}
    assert "abandon" not in report.grid and "record_reversal" in [it.function for it in report.findings[0].code]
    played = [it for _, it in run.log if not it.plan.faults and it.plan.story.name == "full_refund"]
    assert run.log.of("story")[0].id == played[0].id


async def test_an_edit_to_the_return_page_is_not_tried_without_that_page(shop):
    file = shop.folder / "shop/checkout.py"
    file.write_text(file.read_text().replace("Thank you.", "Thanks."))
    run = await run_changed(shop, "pay", "write_fails")
    assert run.report().verdict == "pass" and run.report().changed == ["thanks in shop/checkout.py"]
    tried = {(it.plan.faults[0].step, *(fault.kind for fault in it.plan.faults)) for it in run.log.of("sweep")}
    assert tried == {("pay", "write_fails")}


async def test_a_story_is_not_traced_again_until_another_function_is_edited(tmp_path):
    file = prepare_app("apps/express_shop", tmp_path / "shop")[0] / "server.js"

    def edit(old, new):
        assert old in file.read_text()
        file.write_text(file.read_text().replace(old, new))

    async def traced_after(old, new):
        edit(old, new)
        run = await run_changed(app, "abandon", "full_refund", "duplicate")
        assert run.report().changed and run.report().grid["full_refund"]["duplicate"] == "pass"
        return {it.plan.story.name for _, it in run.log if it.trace} | {
            it.plan.story.name for it in run.log.of("story")
        }

    edit("const queues", "async function onRefund() { await 1; }\nconst queues")
    edit("  const id = paid", "  if (!paid) await onRefund();\n  const id = paid")
    app = as_after_a_whole_run(manifest.load(file.parent))
    assert await traced_after("await 1;", "await 2;") == {"abandon", "full_refund"}
    assert await traced_after("await 2;", "await 3;") == {"full_refund"}
    assert await traced_after("const paid =", "void 0; const paid =") == {"abandon", "full_refund"}


def test_a_record_with_no_word_of_stories_still_opens():
    stored = '{"settings": "a", "outline": {"a.py": {"whole": "b", "functions": {}}}, "troubles": [["", "", "pay"]]}'
    assert record.Record.model_validate_json(stored).troubles == {("", "", "pay")}
