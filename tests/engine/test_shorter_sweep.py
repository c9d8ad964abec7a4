"""Pruning, shared trials and --changed save trials, and hide no bug."""

import pytest

from faultlab import manifest, waits
from faultlab.benchmark.grading import exported
from faultlab.engine import Run
from faultlab.engine.options import Options
from faultlab.engine.results import PhaseBegan, Suspected
from faultlab.faults import IN_EVERY_HANDLER
from tests.support.apps import prepare_app
from tests.support.running import faultlab, need_postgres, run


@pytest.fixture
def shop(tmp_path):
    folder, env = prepare_app("apps/pack_shop", tmp_path / "shop")
    return folder, env | {"XDG_CACHE_HOME": str(tmp_path / "cache")}


def edit(shop, old, new):
    file = shop[0] / "app.py"
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new))


def test_the_default_sweep_needs_fewer_trials_for_the_same_cells_and_counts_what_it_prunes(shop):
    only = ["full_refund", "duplicate", "new_event_id", "simultaneous", "write_fails", "database_busy", "late"]
    short, whole = run(shop, only=only), run(shop, "--exhaustive", only=only)
    short.assert_clean()
    whole.assert_clean()
    assert len({tuple((it["name"], it["status"]) for it in ran.report["cells"]) for ran in (short, whole)}) == 1
    ours, all_points = short.report["coverage"], whole.report["coverage"]
    assert ours["pruned"] > 0 and all_points["pruned"] == all_points["capped"] == 0
    assert ours["tried"] + ours["pruned"] + ours["merged"] == ours["points"] == all_points["points"]
    assert 2 * short.report["trials"] < whole.report["trials"] and f"{ours['pruned']} pruned" in short.output
    assert faultlab(shop, "grade", min((shop[0] / ".faultlab").glob("2*"))).status == 0


@pytest.mark.parametrize(
    ("bug", "only", "point"),
    [
        ("late_decline", ["decline_then_pay", "late"], "payment_intent.payment_failed"),
        ("repeats_after_answering", ["decline_then_pay", "new_event_id"], "payment_intent.succeeded"),
        ("swallows_second_write", ["full_refund", "write_fails", "duplicate"], "packs"),
    ],
)
def test_a_bug_at_an_event_that_seems_ignored_or_among_other_faults_is_found(shop, bug, only, point):
    ran = run(shop, "--env", f"BUG={bug}", only=only)
    assert [[it["on"] for it in finding["faults"]] for finding in ran.findings] == [[point]], ran.output


@pytest.mark.parametrize(
    ("bug", "heeded"), [("late_decline", "payment_intent.payment_failed"), ("early_update", "charge.updated")]
)
async def test_work_in_the_background_is_put_down_to_its_event_on_time_early_or_late(shop, monkeypatch, bug, heeded):
    # Long enough on a busy machine too.
    monkeypatch.setattr(waits, "PACE", (0.4, 5))
    app = manifest.load(shop[0], {"PATH": shop[1]["PATH"], "BUG": bug, "DELAY": "0.05"})
    sweep = Run(app, Options(only=("decline_then_pay", "full_refund", "duplicate")))
    await sweep.execute()
    ignored, report = sweep.pool.profile.ignored, sweep.report()
    assert ignored and not ignored & {"payment_intent.succeeded", heeded}
    assert report.verdict == "pass" and report.coverage.pruned > 0


@pytest.mark.long
async def test_a_crash_that_only_makes_an_event_late_fails_recovery_and_is_no_finding_of_its_own():
    faults = ("late", "crash_at_commit", "network_down", *(it.kind for it in IN_EVERY_HANDLER))
    with exported("credit-packs", "assumes-event-order") as folder:
        sweep = Run(manifest.load(folder), Options(only=("partial_refunds", "full_refund", *faults)))
        await sweep.execute()
    report = sweep.report()
    assert {it.name for it in report.cells if it.status == "fail"} == {"late", "crash_at_commit", "network_down"}
    assert {it.faults[0]["kind"] for it in report.failures} == {"late"}
    assert [it.story for it in report.findings] == ["full_refund"], "The plainest failure names the finding."


@pytest.mark.long
async def test_a_customer_who_harms_others_spoils_no_other_trial():
    need_postgres()
    with exported("saas-subscriptions", "end-reaches-everyone") as folder:
        sweep = Run(manifest.load(folder), Options(only=("subscribe", "two_subscribers", "duplicate"), jobs=1))
        await sweep.execute()
    report = sweep.report()
    assert ([it.story for it in report.failures], report.unknown) == (["two_subscribers"], [])
    assert {it.name: it.status for it in report.cells}["duplicate"] == "pass"


def test_a_customers_second_try_hides_no_other_fault_from_a_fact_without_expect(shop):
    file = shop[0] / "faultlab.toml"
    file.write_text(file.read_text().replace('expect = "payments - full_refunds"', ""))
    edit(shop, 'if BUG == "repeats_after_answering" else intent.id', "")
    ran = run(shop, only=["pay", "duplicate", "rate_limit", "lost_reply", "lock_timeout"])
    assert [ran.kinds(it) for it in ran.findings] == [["duplicate"]], ran.output


@pytest.mark.long
def test_changed_tries_what_an_edit_reaches_and_keeps_trying_what_failed(shop):
    whole = run(shop, "--changed")
    whole.assert_clean()
    assert "no whole run of this app is remembered" in whole.output and whole.report["changed"] is None

    edit(shop, "def buy(who):", "def buy(who):\n    # Only a comment.")
    same = run(shop, "--changed")
    assert (same.status, same.report["trials"], same.report["changed"]) == (0, 1, []), same.output
    assert "partial run, of only the build" in same.output

    edit(shop, "insert or ignore into refunds values (?)", "delete from packs where id = ?")
    edited = run(shop, "--changed")
    assert edited.status == 1 and edited.report["changed"] == ["take_back in app.py"], edited.output
    assert "partial run" in edited.output and edited.report["coverage"]["unchanged"] > 0
    assert not {"abandon", "three_d_secure"} & edited.report["grid"].keys()

    assert run(shop).status == 1
    unmended = run(shop, "--changed")
    assert (unmended.status, unmended.report["changed"]) == (1, []), unmended.output
    assert unmended.findings[0]["id"] == edited.findings[0]["id"]

    edit(shop, 'BUG = os.environ.get("BUG")', "BUG = None")
    assert "a change to app.py is not inside a" in run(shop, "--changed", only=["pay", "tie"]).output


def test_an_event_that_ends_the_app_at_every_retry_fails_the_build_in_the_end(shop):
    file = shop[0] / "faultlab.toml"
    file.write_text(file.read_text().replace("settle_seconds = 1", "settle_seconds = 0.2"))
    ran = run(shop, "--env", "BUG=dies", "--time", "300", only=["build"])
    assert (ran.status, ran.report["left"]) == (1, None) and "packs is 0 and should be 1" in ran.output


def test_changed_and_exhaustive_are_refused_together(shop):
    ran = faultlab(shop, "run", "--changed", "--exhaustive")
    assert ran.status == 2 and "Give one of them" in ran.output


@pytest.mark.parametrize(("bug", "fault"), [("error-swallowed", "write_fails"), ("sibling-race", "burst")])
async def test_a_common_bug_shows_before_the_sweep_is_planned(bug, fault):
    told = []
    with exported("credit-packs", bug) as folder:
        await Run(manifest.load(folder), Options(only=("pay", "no_return", fault), jobs=1), told.append).execute()
    order = [it.name if isinstance(it, PhaseBegan) else type(it) for it in told]
    assert order.index(Suspected) < order.index("Sweep")
