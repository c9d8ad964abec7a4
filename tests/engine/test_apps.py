"""Discovery, shrinking and replay on apps of different designs. `make soak` runs every variant, unnarrowed."""

import pytest

from faultlab import environments
from tests.support.apps import prepare_app, prepare_environment
from tests.support.running import faultlab, need_postgres, run

pytestmark = pytest.mark.long


def prepared(name, tmp_path, variant="solution"):
    app = prepare_environment(name, tmp_path, variant)
    if '"postgres"' in (tmp_path / "faultlab.toml").read_text():
        need_postgres()
    return app


def test_a_solution_passes_the_whole_sweep(tmp_path):
    ran = run(prepared("credit-packs", tmp_path))
    ran.assert_clean()
    assert set(ran.report["scores"].values()) == {1}


def test_a_finding_is_shrunk_confirmed_saved_and_replays_until_it_is_fixed(tmp_path):
    app = prepared("credit-packs", tmp_path, "no-dedupe")
    ran = run(app, only=("full_refund", "duplicate_later", "simultaneous"))
    [finding] = ran.findings
    assert (ran.status, finding["story"], ran.kinds(finding)) == (1, "pay", ["duplicate"])
    assert (finding["axis"], finding["tier"], finding["stake"]) == ("idempotence", "core", "5.00 USD")
    assert (finding["fact"], finding["expected"], finding["actual"]) == ("credits", 100, 200)
    assert finding["reproduced"] == {"failed": 3, "of": 3}
    assert faultlab(app, "replay", finding["replay"]).status == 1

    with (tmp_path / "faultlab.toml").open("a") as manifest:
        manifest.write(f'[checks.accept]\n"{finding["id"]}" = "known"\n')
    again = run(app, only=("pay", "duplicate"))
    assert (again.status, again.findings[0]["accepted"], again.report["scores"]["idempotence"]) == (
        0,
        "known",
        0,
    )

    mended = environments.export("credit-packs", tmp_path / "mended")
    (tmp_path / "shop/credits.py").write_text((mended / "shop/credits.py").read_text())
    assert faultlab(app, "replay", finding["replay"]).status == 0


@pytest.mark.parametrize(
    ("name", "variant", "story", "kind"),
    [
        ("credit-packs", "check-then-act", "pay", "simultaneous"),
        ("credit-packs", "return-page-race", "pay", "slow_return"),
        pytest.param("credit-packs", "same-second-tie", "dispute_won", "tie", marks=pytest.mark.slow),
        pytest.param("credit-packs", "signature-never-expires", "pay", "stale_signature", marks=pytest.mark.slow),
        ("credit-packs", "queued-in-memory", "pay", "crash_after_reply"),
        pytest.param("saas-subscriptions", "payload-trusted", "cancel_now", "late", marks=pytest.mark.slow),
        ("saas-subscriptions", "refetch-without-lock", "cancel_now", "stale_reply"),
        ("bookings", "double-click", "pay", "double_click"),
        pytest.param("bookings", "first-page-only", "pay", "long_list", marks=pytest.mark.slow),
    ],
)
def test_a_variant_is_caught(tmp_path, name, variant, story, kind):
    ran = run(prepared(name, tmp_path, variant), only=(story, kind))
    assert (ran.status, ran.report["scores"]["build"]) == (1, 1), ran.output
    assert [kind] in map(ran.kinds, ran.findings), ran.output


@pytest.mark.parametrize(
    ("variant", "story", "expected", "actual"),
    [("dinar-in-hundredths", "three_decimal", 12.5, 125), ("shilling-by-iso", "padded_decimal", 150_000, 15_000_000)],
)
def test_a_mirror_is_paid_in_each_kind_of_currency(tmp_path, variant, story, expected, actual):
    only = ("zero_decimal", "three_decimal", "padded_decimal", "no_signature")
    ran = run(prepared("ledger-reconciliation", tmp_path, variant), only=only)
    assert [(it["story"], it["expected"], it["actual"]) for it in ran.findings] == [(story, expected, actual)]


def test_search_finds_two_faults_together_and_moves_no_score(tmp_path):
    app = prepared("credit-packs", tmp_path, "retry-path-unguarded")
    ran = run(app, "--search", 15, only=("pay", "duplicate", "write_fails"))
    assert ran.report["scores"]["idempotence"] == ran.report["scores"]["recovery"] == 1
    assert [sorted(ran.kinds(it)) for it in ran.findings] == [["duplicate", "write_fails"]], ran.output


def test_an_express_app_is_redirected_and_judged(tmp_path):
    app = prepare_app("apps/express_shop", tmp_path)
    run(app, only=("idempotence", "authenticity")).assert_clean()
    ran = run(app, "--env", "BUG=no-dedupe", only=("pay", "duplicate"))
    assert [ran.kinds(it) for it in ran.findings] == [["duplicate"]]


def test_an_app_that_works_after_answering_is_judged(tmp_path):
    app = prepare_app("apps/queued_shop", tmp_path)
    run(
        app, only=("pay", "delayed_failure", "duplicate", "reverse", "crash_after_reply", "no_signature")
    ).assert_clean()
    ran = run(app, "--env", "BUG=late-duplicate", only=("pay", "duplicate"))
    [finding] = ran.findings
    assert (ran.kinds(finding), finding["expected"], finding["actual"]) == (["duplicate"], 1, 2)
    assert faultlab(app, "replay", finding["replay"]).status == 1
    assert faultlab(app, "replay", finding["replay"], "--env", "BUG=").status == 0


def test_a_job_must_end_as_after_one_clean_run(tmp_path):
    app = prepare_app("apps/invoice_job", tmp_path)
    only = ("error_after", "crash_at_commit")
    ran = run(app, only=only)
    ran.assert_clean()
    assert ran.report["scores"]["recovery"] == 1 and ran.report["coverage"]["fired"] > 8
    ran = run(app, "--env", "BUG=no-lookup", only=("crash_at_commit",))
    assert [it["rule"] for it in ran.findings] == ["as_once"], ran.output
    assert faultlab(app, "replay", ran.findings[0]["replay"], "--env", "BUG=").status == 0


def test_a_fact_about_a_job_may_not_be_missing(tmp_path):
    app = prepare_app("apps/invoice_job", tmp_path)
    with (tmp_path / "faultlab.toml").open("a") as manifest:
        manifest.write('[facts.total]\nsql = "select amount from accounts where amount < 0"\nexpect = "6000"\n')
    ran = run(app, only=("search_lag",))
    assert (ran.status, ran.report["scores"]["build"]) == (1, 0), ran.output
