"""Each fault's effect, as a real app sees it. The app is correct, so every trial must also pass."""

import re
from pathlib import Path

import pytest

from faultlab.engine.plan import dump_fault, load_fault
from faultlab.faults import FAULTS
from graders.history import Delivered, Requested, entries

DONE = "checkout.session.completed"
SESSIONS = "/v1/checkout/sessions"
CREATE, FETCH = f"POST {SESSIONS}", f"GET {SESSIONS}/{{id}}"


def fault(kind, *point, **more):
    return FAULTS[kind](*point, **more)


def of_pay(seen):
    return [type for type in seen.types if type != "customer.created"]


def creations(seen):
    return list(seen("call", path=SESSIONS))


def sessions_of_first_purchase(seen):
    customer = seen("call", path="/v1/customers", status=200)[0]["body"]["id"]
    return seen.twin.call("GET", SESSIONS, {"customer": customer})["data"]


def answers(seen, type=DONE):
    return [sent.status for sent in entries(seen.outcome.history, Delivered) if (sent.step, sent.type) == ("pay", type)]


def test_every_fault_has_a_test_and_survives_being_stored():
    # The witness has no queue, second instance or other service.
    others = (Path(__file__).parents[1] / f"engine/test_{it}.py" for it in ("queues", "instances", "outside_calls"))
    tested = set(re.findall(r'"(\w+)"', "".join(it.read_text() for it in (Path(__file__), *others))))
    assert not FAULTS.keys() - tested
    for kind in FAULTS.values():
        assert load_fault(dump_fault(kind("pay", "x", 2))) == kind("pay", "x", 2)


def test_with_no_fault_each_event_comes_once_and_alone_and_then_the_return_page(play):
    seen = play()
    assert len(set(seen.types)) == len(seen.types) > 4
    assert {event["inside"] for event in seen("event")} == {1}
    assert [it["what"] for it in seen.diary if it["what"] in ("event", "return")][-2:] == ["event", "return"]


def test_duplicate(play):
    first, second = (seen := play(fault("duplicate", "pay", DONE)))("event", type=DONE)
    assert first["id"] == second["id"]
    assert seen.types[seen.types.index(DONE) + 1] == DONE


def test_duplicate_later(play):
    seen = play(fault("duplicate_later", "pay", DONE), story="full_refund")
    assert seen.types.index(DONE) < seen.types.index("charge.refunded") and seen.types[-1] == DONE


def test_duplicate_after_restart(play):
    first, second = play(fault("duplicate_after_restart", "pay", DONE))("event", type=DONE)
    assert first["id"] == second["id"] and first["pid"] != second["pid"]


def test_simultaneous(play):
    seen = play(fault("simultaneous", "pay", DONE))
    assert max(event["inside"] for event in seen("event", type=DONE)) == 2
    before_any_write = seen.diary[: seen.diary.index(seen("wrote")[0])]
    assert sum(it.get("type") == DONE for it in before_any_write) == 2


def test_new_event_id(play):
    first, second = (seen := play(fault("new_event_id", "pay", DONE)))("event", type=DONE)
    assert first["id"] != second["id"] and first["object"] == second["object"]
    assert seen.twin.call("GET", f"/v1/events/{second['id']}")["type"] == DONE


def test_burst(play):
    seen = play(fault("burst", "pay"))
    assert sorted(of_pay(seen)) == sorted(of_pay(play()))
    assert seen.diary.index(seen("event")[-1]) < seen.diary.index(seen("wrote")[0])


def test_swap(play):
    first, second, *rest = of_pay(play())
    assert of_pay(play(fault("swap", "pay", first))) == [second, first, *rest]


def test_reverse(play):
    assert of_pay(play(fault("reverse", "pay"))) == of_pay(play())[::-1]
    assert play(fault("reverse", ""), story="full_refund").types == play(story="full_refund").types[::-1]


def test_late(play):
    assert play(fault("late", "pay", DONE), story="full_refund").types[-1] == DONE
    whole = of_pay(play(fault("late", "pay"), story="full_refund"))
    assert whole[0] == "refund.created" and whole[-len(plain := of_pay(play())) :] == plain


def test_tie(play):
    def gap(seen):
        return seen("event", type="refund.created")[0]["created"] - seen("event", type=DONE)[0]["created"]

    assert gap(play(story="full_refund")) > 0
    assert gap(play(fault("tie", "refund"), story="full_refund")) == 0


def test_foreign_event(play):
    theirs, ours = (it["object"] for it in play(fault("foreign_event", "buy"))("event", type=DONE))
    assert theirs["amount_total"] == ours["amount_total"]
    assert theirs["client_reference_id"] is None
    assert theirs["customer_details"]["email"] != ours["customer_details"]["email"]


def test_lookalike(play):
    [theirs] = play(fault("lookalike", "buy"), passes=False)("event", type=DONE)
    assert theirs["object"]["customer_details"]["email"].startswith(theirs["object"]["client_reference_id"])


def test_lost_webhook(play_with_reconcile):
    seen = play_with_reconcile(fault("lost_webhook", "pay"), fault("no_return"))
    assert of_pay(seen) == [] and seen("wrote", rows=1)
    assert seen.twin.call("GET", "/v1/events", {"delivery_success": False, "type": DONE})["data"]


def test_long_list(play_with_reconcile):
    seen = play_with_reconcile(fault("long_list", "pay"), fault("no_return"))
    first_page = next(call["body"] for call in seen("call") if "limit=100" in call["path"])
    assert first_page["has_more"] and not any(it["client_reference_id"] for it in first_page["data"])


def test_no_return(play):
    assert play(fault("no_return"))("return") == []


def test_return_reload(play):
    assert len(play(fault("return_reload", "pay"))("return")) == 3


def test_return_race(play):
    seen = play(fault("return_race", "pay", DONE))
    assert max(it["inside"] for it in seen("return") + seen("event", type=DONE)) == 2
    seen = play(fault("return_race", "pay"))
    assert seen.diary.index(seen("return")[0]) < seen.diary.index(seen("event", type="payment_intent.created")[0])


def test_unpaid_return(play):
    seen = play(fault("unpaid_return", "buy"))
    fetched = [call["body"]["payment_status"] for call in seen("call") if call["path"].startswith(f"{SESSIONS}/")]
    assert fetched[0] == "unpaid" and len(seen("return")) == 2


def test_double_click(play):
    first, second, *_ = play(fault("double_click", "buy", "buy"))("buy")
    assert first["purchase"] == second["purchase"] and max(first["inside"], second["inside"]) == 2


def test_both_paid(play):
    first, second = (seen := play(fault("both_paid", "buy", "buy")))("buy")
    assert first["purchase"] == second["purchase"]
    assert [it["status"] for it in sessions_of_first_purchase(seen)] == ["complete"]


@pytest.mark.parametrize(
    ("kind", "signatures", "stale"),
    [
        ("no_signature", [], True),
        ("wrong_signature", [False], False),
        ("changed_body", [False], False),
        ("stale_signature", [True], True),
    ],
)
def test_a_forgery_says_that_the_real_unpaid_session_is_paid(play, kind, signatures, stale):
    forged, true = play(fault(kind, "buy"))("event", type=DONE)
    assert (forged["signatures"], forged["age"] > 300) == (signatures, stale)
    assert forged["object"]["id"] == true["object"]["id"] and forged["id"] != true["id"]
    assert forged["object"]["payment_status"] == "paid"


@pytest.mark.parametrize(("nth", "signatures"), [(1, [True, False]), (2, [False, True])])
def test_secret_rotation(play, nth, signatures):
    assert play(fault("secret_rotation", "pay", nth=nth))("event", type=DONE)[0]["signatures"] == signatures


@pytest.mark.parametrize(("kind", "code"), [("rate_limit", "rate_limit"), ("lock_timeout", "lock_timeout")])
def test_a_429_does_no_work_and_lasts_one_attempt_or_past_the_retries(play, kind, code):
    first, second = creations(play(fault(kind, "buy", CREATE)))[:2]
    assert (first["status"], first["code"], second["status"], second["replayed"]) == (429, code, 200, False)
    seen = play(fault(kind, "buy", CREATE, lasting=True))
    assert seen.statuses(SESSIONS)[:4] == [429, 429, 429, 200]
    assert [it.status for it in entries(seen.outcome.history, Requested)][:2] == [500, 200]


@pytest.mark.parametrize(("kind", "made"), [("error_before", 0), ("error_after", 1)])
def test_a_500_is_stored_under_the_key_and_a_new_purchase_works(play, kind, made):
    seen = play(fault(kind, "buy", CREATE))
    first, second, *_, last = creations(seen)
    assert [(it["status"], it["replayed"]) for it in (first, second, last)] == [
        (500, False),
        (500, True),
        (200, False),
    ]
    assert len(sessions_of_first_purchase(seen)) == made


@pytest.mark.parametrize(("kind", "status"), [("lost_reply", None), ("key_in_use", 409)])
def test_the_work_is_done_though_the_app_is_not_told(play, kind, status):
    first, second = creations(play(fault(kind, "buy", CREATE)))[:2]
    assert (first["status"], second["status"], second["replayed"]) == (status, 200, True)


def test_outage_strikes_other_calls_and_the_customers_retries(play):
    seen = play(fault("outage", "buy", CREATE))
    assert seen.statuses(SESSIONS)[:3] == [503] * 3 and 503 in seen.statuses("/v1/customers")


def test_search_lag(play):
    def found(seen):
        return len(next(call["body"]["data"] for call in seen("call") if "/search" in call["path"]))

    assert (found(play()), found(play(fault("search_lag")))) == (1, 0)


def test_early_webhook(play):
    seen = play(fault("early_webhook", "buy", "POST /v1/customers"))
    assert seen.diary.index(seen("event", type="customer.created")[0]) < seen.diary.index(seen("call")[0])


@pytest.mark.parametrize("on", ["call", "write"])
def test_slow_return(play, on):
    seen = play(fault("slow_return", "pay", on))
    assert seen.diary.index(seen("return")[0]) < seen.diary.index(seen("event", type="payment_intent.created")[0])
    assert seen.diary.index(seen("event", type=DONE)[0]) < seen.diary.index(seen("wrote")[0])


def test_stale_reply(play):
    seen = play(fault("stale_reply", "pay", FETCH), story="delayed_success")
    fetched = [call["body"]["payment_status"] for call in seen("call") if call["path"].startswith(f"{SESSIONS}/")]
    assert fetched[:2] == ["paid", "unpaid"]


def test_held_write(play):
    seen = play(fault("held_write", "pay", "grants", next_step=True), story="full_refund")
    assert seen.diary.index(seen("event", type="charge.refunded")[0]) < seen.diary.index(seen("wrote")[0])


@pytest.mark.parametrize(("kind", "replayed"), [("crash_at_call", False), ("crash_after_call", True)])
def test_a_crash_at_a_call(play, kind, replayed):
    seen = play(fault(kind, "buy", CREATE))
    assert creations(seen)[0]["pid"] != seen("buy")[0]["pid"]
    assert creations(seen)[0]["replayed"] == replayed


@pytest.mark.parametrize(("moment", "rows"), [("commit", 1), ("committed", 0)])
def test_crash_at_commit(play, moment, rows):
    seen = play(fault("crash_at_commit", "pay", "grants", moment=moment))
    assert seen("wrote")[0]["pid"] != seen("event", type=DONE)[0]["pid"]
    assert seen("wrote")[0]["rows"] == rows and answers(seen) == [None, 200]


def test_crash_after_reply(play):
    seen = play(fault("crash_after_reply", "pay", DONE))
    assert answers(seen) == [200] and seen.processes == 2


def test_downtime(play):
    seen = play(fault("downtime", "pay"))
    assert answers(seen) == [None, 200] and seen.processes == 2


@pytest.mark.parametrize(("kind", "text"), [("write_fails", "disk"), ("database_busy", "locked")])
def test_sqlite_errors(play, kind, text):
    [error] = (seen := play(fault(kind, "pay", "grants")))("database error")
    assert text in error["text"] and answers(seen) == [500, 200]


@pytest.mark.parametrize(("moment", "rows"), [("commit", 1), ("committed", 0)])
def test_connection_cut(play_on_postgres, moment, rows):
    seen = play_on_postgres(fault("connection_cut", "pay", "grants", moment=moment))
    assert len(seen("database error")) == 1 and seen("wrote")[0]["rows"] == rows


def test_mail_fails(play):
    [error] = play(fault("mail_fails", "pay"))("mail error")
    assert "451" in error["text"]


@pytest.mark.parametrize(
    ("kind", "errors"),
    [
        ("network_reset", {"ConnectionResetError"}),
        ("network_down", {"ConnectionResetError", "RemoteDisconnected"}),
        ("network_hang", {"TimeoutError"}),
        ("network_cut", {"IncompleteRead"}),
    ],
)
def test_a_link_that_loses_the_reply(play, play_on_postgres, kind, errors):
    assert creations(play(fault(kind, "buy", CREATE)))[0]["error"] in errors
    assert answers(play(fault(kind, "pay", DONE, link="webhook"))) == [None, 200]
    assert answers(play_on_postgres(fault(kind, "pay", "grants", link="database")))[0] == 500


@pytest.mark.parametrize("kind", ["network_latency", "network_bandwidth", "network_slice"])
def test_a_link_that_is_only_slow(play, play_on_postgres, kind):
    call = creations(play(fault(kind, "buy", CREATE)))[0]
    # A floor that the toxic itself sets; nothing here depends on the machine being fast.
    assert call["status"] == 200 and call["seconds"] > {"network_slice": 0.005}.get(kind, 0.09)
    assert answers(play(fault(kind, "pay", DONE, link="webhook"))) == [200]
    assert answers(play_on_postgres(fault(kind, "pay", "grants", link="database"))) == [200]
