import pytest

from tests.support.apps import prepare_app
from tests.support.running import run

# The fewest stories that have every move of the failing life.
STORIES = ("subscribe", "undo_cancel", "change_plan")


def test_search_finds_the_shortest_life_that_fails_and_the_proposals_load(tmp_path):
    app = prepare_app("apps/club", tmp_path)
    ran = run(app, "--search", 6, "--env", "BUG=stale-tier", only=(*STORIES, "failed_renewal", "wrong_signature"))
    (finding,) = ran.findings
    assert [it["do"] for it in finding["steps"]] == ["signup", "subscribe", "pay", "cancel", "change_plan", "resume"]
    assert ran.report["scores"]["authenticity"] == 1 and ran.report["scores"]["reconciliation"] in (None, 1)
    assert "[facts.overdue]" in ran.report["suggestion"]
    with (tmp_path / "faultlab.toml").open("a") as manifest:
        manifest.write(ran.report["suggestion"])
    pasted = run(app, only=("failed_renewal", "wrong_signature"))
    pasted.assert_clean()
    assert "overdue" not in pasted.report["suggestion"]


@pytest.mark.slow
def test_a_correct_app_stays_clean_whatever_its_customers_live_through(tmp_path):
    ran = run(prepare_app("apps/club", tmp_path), "--search", 30, only=("duplicate", "late"))
    ran.assert_clean()
    assert ran.report["searched"]
