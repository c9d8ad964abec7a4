import asyncio
from pathlib import Path

import pytest

from faultlab.engine import report_of
from faultlab.engine.outcome import CONFIRM, LINGER, QUICK
from faultlab.engine.results import Diagnosis, Location
from faultlab.engine.triage import cases
from faultlab.engine.triage.cases import Triage
from faultlab.engine.triage.diagnosis.sources import Sources
from tests.quick.fake_app import CAN, CREATE, IGNORED, PAID, REFUNDED, FakeApp, counts_repeats, fault, has, plan

DUPLICATE = plan("pay", fault("duplicate", "pay", PAID))
FAILED_WRITES = [plan("full_refund", fault("write_fails", step, "credits")) for step in ("pay", "refund")]


async def judged(app, *plans):
    await app.sweep(*plans)
    await Triage(app, CAN).examine()
    return report_of(app.log)


def cells(report):
    return {cell.name: cell.status for cell in report.cells}


def hides_errors(plan, step):
    return has(plan, "write_fails", step.name) * (1 if step.do == "refund" else -1)


async def test_failures_that_include_a_plainer_one_are_one_finding_and_cost_only_its_repeats():
    app, others = (
        FakeApp(counts_repeats),
        [plan("full_refund", fault(it, "pay", PAID)) for it in ("simultaneous", "new_event_id")],
    )
    [finding] = (report := await judged(app, *others, DUPLICATE)).findings
    assert (finding.story, finding.also, finding.reproduced.of) == ("pay", ["new_event_id", "simultaneous"], 3)
    assert (report.verdict, report.scores["idempotence"]) == ("fail", 0)
    assert [it for it, care in app.played if care.confirms] == [DUPLICATE] * 3


async def test_a_burst_that_fails_by_the_chance_of_its_order_moves_no_score_unless_it_alone_shows_the_bug():
    def minds_the_order(plan, step):
        return has(plan, "late", step.name, PAID) or has(plan, "burst", step.name)

    late, burst = plan("pay", fault("late", "pay", PAID)), plan("pay", fault("burst", "pay"))
    assert cells(await judged(FakeApp(minds_the_order), late, burst)) == {"late": "fail"}
    assert cells(await judged(FakeApp(minds_the_order), burst)) == {"burst": "fail"}
    only_races = FakeApp(lambda plan, step: has(plan, "burst", step.name))
    assert cells(await judged(only_races, late, burst)) == {"late": "pass", "burst": "fail"}


async def test_an_id_does_not_depend_on_which_failures_were_seen():
    [one] = (await judged(FakeApp(counts_repeats), DUPLICATE)).findings
    [other] = (
        await judged(FakeApp(counts_repeats), plan("full_refund", fault("duplicate_later", "pay", PAID)))
    ).findings
    assert one.id == other.id


async def test_a_failure_that_does_not_repeat_is_unknown():
    app = FakeApp(counts_repeats)
    await app.sweep(DUPLICATE)
    app.bug = lambda plan, step: 0
    await Triage(app, CAN).examine()
    report = report_of(app.log)
    assert (report.verdict, report.findings, cells(report)) == ("unknown", [], {"duplicate": "unknown"})
    assert "none of 6 repeats" in report.unknown[0].why


async def test_a_fault_that_only_met_anothers_failure_is_not_blamed():
    report = await judged(FakeApp(counts_repeats), plan("pay", fault("rate_limit", "buy", CREATE), *DUPLICATE.faults))
    assert [it["kind"] for it in report.findings[0].faults] == ["duplicate"] and cells(report) == {}


async def test_an_accepted_finding_lowers_the_score_and_hides_no_other():
    payment, refund = sorted((await judged(FakeApp(hides_errors), *FAILED_WRITES)).findings, key=lambda it: it.actual)
    assert (await judged(FakeApp(hides_errors, [refund.id]), *FAILED_WRITES)).verdict == "fail"
    report = await judged(FakeApp(hides_errors, [refund.id, payment.id]), *FAILED_WRITES)
    assert (report.verdict, report.scores["recovery"]) == ("pass", 0)


async def test_one_bug_at_a_second_step_has_its_own_id_and_one_repeat():
    def bug(plan, step):
        return has(plan, "write_fails", step.name)

    first, second = (report := await judged(FakeApp(bug), *FAILED_WRITES)).failures
    assert report.findings == [first] and first.symptoms == [second]
    assert (first.like, second.like, second.reproduced.of) == ("", first.id, 1) and first.id != second.id
    partly = await judged(FakeApp(bug, [first.id]), *FAILED_WRITES)
    assert (partly.verdict, [(it.id, it.accepted) for it in partly.findings]) == ("fail", [(second.id, None)])
    wholly = await judged(FakeApp(bug, [first.id, second.id]), *FAILED_WRITES)
    assert wholly.verdict == "pass" and wholly.findings[0].accepted


async def test_before_triage_a_failure_is_a_provisional_finding():
    app = FakeApp(counts_repeats)
    await app.sweep(DUPLICATE)
    app.log.summary.finished = False
    report = report_of(app.log)
    assert (report.verdict, report.interrupted, report.findings[0].reproduced.of) == ("fail", True, 0)


async def test_a_duplicate_of_an_ignored_event_is_no_cell():
    report = await judged(FakeApp(), plan("pay", fault("duplicate", "pay", IGNORED)))
    assert (cells(report), report.scores["idempotence"]) == ({}, None)
    assert cells(await judged(FakeApp(), plan("full_refund", fault("duplicate", "refund", REFUNDED)))) == {
        "duplicate": "pass"
    }


async def test_a_story_that_an_accepted_finding_fails_is_named_as_untested():
    def bug(plan, step):
        return step.do == "refund"

    [finding] = (await judged(FakeApp(bug), plan("full_refund"))).findings
    report = await judged(FakeApp(bug, [finding.id]), plan("full_refund"))
    assert report.verdict == "pass" and report.notes[0].endswith("fails by itself: full_refund.")


async def test_a_failure_keeps_its_own_id_beside_a_plainer_one_that_it_does_not_shrink_to():
    def bug(plan, step):
        lost_for_good = any(it.kind == "lost_reply" and it.lasting for it in plan.faults)
        return step.do == "buy" and (lost_for_good or has(plan, "error_after", "buy"))

    lost, error = (
        plan("pay", fault("lost_reply", "buy", CREATE, lasting=True)),
        plan("pay", fault("error_after", "buy", CREATE)),
    )
    [alone] = (await judged(FakeApp(bug), error)).findings
    first, second = (await judged(FakeApp(bug), lost, error)).failures
    assert (second.id, second.like) == (alone.id, first.id)


async def test_two_faults_that_fail_together_are_one_finding_in_either_order():
    pair = fault("duplicate", "pay", PAID), fault("write_fails", "pay", "credits")

    def bug(plan, step):
        return step.do == "pay" and set(pair) <= set(plan.faults)

    assert len((await judged(FakeApp(bug), plan("pay", *pair), plan("pay", *reversed(pair)))).findings) == 1


def fails_at_either_step(plan, step):
    return has(plan, "write_fails", step.name)


def repeats_of(app, failing):
    return [care for it, care in app.played if care.confirms and it.faults == failing.faults]


async def test_a_symptom_is_repeated_while_its_finding_is_still_watched():
    app, symptom_ran = FakeApp(fails_at_either_step), asyncio.Event()
    play = app.run

    async def run(plan, care=QUICK, role="aside", **how):
        if care.lingers:
            await asyncio.wait_for(symptom_ran.wait(), 30)
        elif care.confirms and care.may_fork:
            symptom_ran.set()
        return await play(plan, care, role, **how)

    app.run = run
    assert [it.reproduced.of for it in (await judged(app, *FAILED_WRITES)).failures] == [3, 1]


async def test_the_symptom_of_a_failure_that_does_not_repeat_is_confirmed_in_full():
    app = FakeApp(fails_at_either_step)
    await app.sweep(*FAILED_WRITES)
    app.bug = lambda plan, step: step.do == "refund" and fails_at_either_step(plan, step)
    await Triage(app, CAN).examine()
    [finding] = report_of(app.log).findings
    assert finding.reproduced.of == 3 and repeats_of(app, FAILED_WRITES[1])[1:] == [LINGER, CONFIRM, CONFIRM]


@pytest.mark.parametrize(("line", "repeats"), [(1, [[3, 1]]), (2, [[3], [3]])])
async def test_another_fault_gets_one_repeat_only_if_its_trace_shows_the_same_cause(monkeypatch, line, repeats):
    async def diagnose(smallest, run, sources):
        at = line if smallest.plan.disrupts else 1
        return Diagnosis(code=(Location("app.py", at, "grant"),), changed={f"app.py:{at}": "again"})

    monkeypatch.setattr(cases, "diagnose", diagnose)
    app = FakeApp(lambda plan, step: counts_repeats(plan, step) or fails_at_either_step(plan, step))
    await app.sweep(DUPLICATE, FAILED_WRITES[0])
    triage = Triage(app, CAN, Sources(Path()))
    for stage in (triage.file, triage.examine, triage.diagnose):
        await stage()
    assert [[it.reproduced.of for it in (one, *one.symptoms)] for one in report_of(app.log).findings] == repeats


@pytest.mark.parametrize(
    ("line", "repeats", "cares"), [(1, [[3, 3]], [CONFIRM, CONFIRM]), (2, [[3], [3]], [LINGER, CONFIRM])]
)
async def test_a_seeming_symptom_that_comes_to_lead_a_finding_is_repeated_in_full(monkeypatch, line, repeats, cares):
    async def diagnose(smallest, run, sources):
        at = line if smallest.plan.faults[0].step == "pay" else 1
        return Diagnosis(code=(Location("app.py", at, "grant"),), changed={f"app.py:{at}": "again"})

    monkeypatch.setattr(cases, "diagnose", diagnose)
    app = FakeApp(fails_at_either_step)
    triage = Triage(app, CAN, Sources(Path()))
    for failing in reversed(FAILED_WRITES):
        await app.sweep(failing)
        await triage.file()
    for stage in (triage.examine, triage.diagnose, triage.confirm_findings):
        await stage()
    assert [[it.reproduced.of for it in (one, *one.symptoms)] for one in report_of(app.log).findings] == repeats
    assert repeats_of(app, FAILED_WRITES[0])[1:] == cares


@pytest.mark.parametrize(("role", "tiers"), [("sweep", ["core"]), ("harsh", ["harsh"])])
async def test_a_suspect_is_confirmed_before_its_deadline_and_not_again(role, tiers):
    app = FakeApp(counts_repeats)
    await app.sweep(plan("pay"))
    triage, failure = Triage(app, CAN), app.play(DUPLICATE)
    triage.suspect(failure, role)
    await triage.file()
    assert len(app.log.summary.cases) == 1
    app.log.add(failure, role)
    await triage.drop_healed()
    await triage.examine()
    assert [it.tier for it in report_of(app.log).findings] == tiers and len(repeats_of(app, DUPLICATE)) == 3


async def test_a_suspect_that_comes_right_by_its_deadline_leaves_no_trace():
    app = FakeApp(counts_repeats)
    triage = Triage(app, CAN)
    triage.suspect(app.play(DUPLICATE), "sweep")
    app.bug = lambda plan, step: 0
    await triage.file()
    await app.sweep(DUPLICATE)
    await triage.drop_healed()
    await triage.examine()
    report = report_of(app.log)
    assert (report.findings, report.unknown, cells(report)) == ([], [], {"duplicate": "pass"})


async def test_a_suspect_that_came_right_does_not_take_a_true_failure_with_it():
    app = FakeApp(counts_repeats)
    await app.sweep(plan("pay"))
    triage = Triage(app, CAN)
    triage.suspect(app.play(DUPLICATE), "sweep")
    app.bug = lambda plan, step: 0
    await triage.examine()
    app.bug = counts_repeats
    await app.sweep(DUPLICATE)
    for stage in (triage.file, triage.drop_healed, triage.examine):
        await stage()
    assert len(report_of(app.log).findings) == 1
