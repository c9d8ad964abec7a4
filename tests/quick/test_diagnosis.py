"""What two traces show of a failure. The traces are written out, as `function:line`, innermost first."""

from dataclasses import replace
from types import SimpleNamespace

import pytest

from faultlab.app.processes.marks import Mark
from faultlab.engine.trace import Effect, Frame, Handling
from faultlab.engine.triage.advice import advice
from faultlab.engine.triage.diagnosis.diagnosing import diagnosis_of
from faultlab.engine.triage.diagnosis.sources import Sources
from faultlab.engine.triage.grouping import Diagnosed, groups
from faultlab.engine.trial.tracing import Tracer
from graders.history import Mailed, Observed, Wrote
from tests.quick.fake_app import PAID, FakeApp, fault, plan


def stack(text):
    return tuple(Frame("app.py", int(line), name) for name, line in (it.split(":") for it in text.split()))


def write(table, at, **more):
    return Effect("write", table, 1, stack(at), **{"lasts": True, **more})


def handling(step, cause, *parts, **more):
    effects = [it for it in parts if isinstance(it, Effect)]
    ran = dict.fromkeys(it.stack if isinstance(it, Effect) else stack(it) for it in parts)
    return Handling(step, cause, ran, effects, **more)


def failure(*faults, story="pay", at="pay"):
    return FakeApp(lambda _, step: -(step.name == at)).play(plan(story, *faults))


@pytest.fixture
def diagnose(tmp_path):
    (tmp_path / "app.py").write_text("code\n" * 100)

    def diagnose(failed, trace, usual=None):
        control = usual and replace(FakeApp().play(plan("pay")), trace=tuple(usual))
        return diagnosis_of(failed, replace(failed, trace=tuple(trace)), control, Sources(tmp_path))

    return diagnose


def functions(diagnosis):
    return [it.function for it in diagnosis.code]


ORDER = handling("buy", "buy", write("orders", "order:10 serve:90"))
GRANTED = handling("pay", PAID, "fulfil:20 hook:30 serve:90", write("credits", "fulfil:22 hook:30 serve:90"))
SKIPPED = handling("pay", PAID, "fulfil:20 hook:30 serve:90")
NEVER = ("The write to credits at app.py:22 was never committed; with no fault, once.",)


def test_what_went_as_usual_in_the_struck_step_is_not_named(diagnose):
    receipt = handling("pay", "invoice.paid", write("receipts", "receipt:40 hook:31 serve:90"))
    seen = diagnose(failure(fault("tie", "pay")), [ORDER, receipt, SKIPPED], [ORDER, receipt, GRANTED])
    assert functions(seen) == ["fulfil", "hook", "serve"] and seen.differed == NEVER


@pytest.mark.parametrize("cause", ["login", "cron nightly", "reconcile"])
def test_upkeep_that_only_the_failing_trial_had_is_no_difference(diagnose, cause):
    upkeep = handling("pay", cause, write("sessions", "tidy:50"))
    seen = diagnose(failure(fault("late", "pay", PAID)), [ORDER, SKIPPED, upkeep], [ORDER, GRANTED])
    assert seen.differed == NEVER and "tidy" not in functions(seen)


def test_reconcile_that_does_the_storys_work_again_is_a_difference(diagnose):
    again = handling("pay", "reconcile", write("credits", "repair:50"))
    seen = diagnose(failure(fault("late", "pay", PAID)), [ORDER, GRANTED, again], [ORDER, GRANTED])
    assert seen.changed == {"app.py:50": "unasked"}


def test_a_route_that_writes_as_it_answers_for_a_fact_is_no_difference(diagnose):
    def asked(step):
        return handling(step, "", write("sessions", "account:60", amid_facts=True))

    trace = [ORDER, asked("buy"), SKIPPED, asked("pay"), asked("pay")]
    seen = diagnose(failure(fault("late", "pay", PAID)), trace, [ORDER, asked("buy"), GRANTED, asked("pay")])
    assert seen.differed == NEVER and "account" not in functions(seen)


def test_a_new_purchase_that_fails_is_compared_with_the_storys_own(diagnose):
    failed = failure(fault("rate_limit", "pay", "GET /v1/x"))
    *earlier, last = failed.history
    assert isinstance(last, Observed)
    failed = replace(failed, history=(*earlier, replace(last, step="again.pay")))
    second = [replace(it, step=f"again.{it.step}", lifted=True) for it in (ORDER, SKIPPED)]
    assert diagnose(failed, [ORDER, GRANTED, *second], [ORDER, GRANTED]).differed == NEVER


def test_what_an_app_does_as_it_starts_again_is_not_named(diagnose):
    trace = [ORDER, SKIPPED, handling("pay", "", "connect:70")]
    seen = diagnose(failure(fault("crash_at_commit", "pay", "credits")), trace, [ORDER, GRANTED])
    assert "connect" not in functions(seen) and not seen.new_lines


def test_with_no_fault_a_writer_that_gave_up_is_named_with_what_it_read(diagnose):
    read = Effect("call", "GET /v1/customers/{id}", 1, stack("owner:45 fulfil:20 hook:30"))
    gave_up = handling("refund", "charge.refunded", read, "fulfil:21 hook:30", "hook:33")
    seen = diagnose(failure(story="full_refund", at="refund"), [ORDER, GRANTED, gave_up])
    assert [(it.function, it.line) for it in seen.code[:2]] == [("fulfil", 21), ("owner", 45)]


def test_a_worker_that_marks_its_job_first_is_blamed_and_not_the_webhook_that_stored_it(diagnose):
    stored, failed = (
        handling("pay", PAID, write("inbox", "hook:30"), "hook:31"),
        failure(fault("crash_after_reply", "pay", PAID)),
    )
    marked, work = write("inbox", "take:80 loop:85"), write("credits", "fulfil:22 take:81 loop:85")
    seen = diagnose(failed, [stored, handling("pay", "", marked)], [stored, handling("pay", "", marked, work)])
    assert functions(seen)[0] == "take" and "before you answer" not in advice(failed, seen)
    in_memory = diagnose(failed, [stored], [stored, handling("pay", "", work)])
    assert functions(in_memory)[0] == "hook" and "before you answer" in advice(failed, in_memory)


@pytest.mark.parametrize(("order", "count"), [((ORDER, ORDER, SKIPPED), 1), ((ORDER, SKIPPED), 2)])
def test_a_late_event_is_a_storys_symptom_only_if_the_app_went_the_same_way(diagnose, order, count):
    story, late = failure(), failure(fault("late", "pay", PAID))
    cases = {
        "story": Diagnosed(story, diagnose(story, [ORDER, ORDER, SKIPPED])),
        "late": Diagnosed(late, diagnose(late, order, [ORDER, GRANTED])),
    }
    assert len(groups(cases)) == count


def placed(entry, *marks):
    waiting, state = [[], list(marks), []], SimpleNamespace(step="pay", reading_facts=False)
    tracer = Tracer(state, SimpleNamespace(take=lambda: waiting.pop(0), is_on=True))
    tracer.attach()
    state.on_record(entry)
    return tracer.finish()[0].effects[0].stack


def test_a_mail_is_placed_where_it_was_sent_and_not_at_what_ran_last():
    sent, polled = Mark("send", "RCPT TO:<a@example.com>", stack("mail:6")), Mark("line", "", stack("account:60"))
    assert placed(Mailed("pay"), sent, polled) == sent.stack


def test_a_write_by_php_is_not_placed_at_its_last_use_of_the_sdk():
    read = Mark("line", "", (Frame("webhook.php", 3, "handle"),))
    assert placed(Wrote("pay", "write", "orders", 1), read) == ()
