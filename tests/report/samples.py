"""Reports to render: the stored one, and others made from it."""

from pathlib import Path

from faultlab.engine.results import BuildFailure, Line, Unknown
from faultlab.report import store
from graders.history import Acted, Called, Delivered, Exited, Observed, Reading, Requested, Struck, Wrote
from graders.scoring import Cell, Score

# Written by the first release, with its paths shortened. Never write it again: it is what users have kept.
FORMAT_1 = Path(__file__).parent / "format1"
ID = "credits-duplicate-4721"

HOSTILE = (
    "<script>document.title='owned'</script><img src=x> \"'></pre></details> ]]> &amp; {{ 7*7 }} "
    "[link](http://127.0.0.1/) **bold** _em_ | @team #12 [red]rich[/red] :smile: "
    "\x1b[31m\x1b]0;title\x07\x00\x9b\r\ud800\u202e\uffff\n```\n# heading\n::error::forged"
)
CONTROLS = "\x1b\x07\x00\x9b\r\ud800\u202e\uffff"


def failing():
    return store.load_report(FORMAT_1)


def passing(**changes):
    report = failing()
    passed = {
        "verdict": "pass",
        "findings": [],
        "scores": report.scores | {"idempotence": 1.0},
        "counts": report.counts | {"idempotence": Score(1, 1, 1)},
        "cells": [Cell("idempotence", "duplicate", "pass", 10)],
        "grid": {"pay": {"": "pass", "duplicate": "pass"}},
    }
    return report.model_copy(update=passed | changes)


def finding(**changes):
    return failing().findings[0].model_copy(update=changes)


def unjudged():
    return passing(
        verdict="unknown",
        unknown=[Unknown(what="duplicate", why="The twin lacks GET /v1/quotes")],
        scores=passing().scores | {"idempotence": None},
        counts=passing().counts | {"idempotence": Score(0, 0, 1)},
        cells=[Cell("idempotence", "duplicate", "unknown", 10)],
        grid={"pay": {"": "pass", "duplicate": "unknown"}},
    )


def tolerated():
    """Two findings, and neither fails the run."""
    known = finding(accepted="Mended in the next release")
    return failing().model_copy(
        update={
            "verdict": "pass",
            "findings": [known, finding(id="both-paid-1", tier="harsh", title="Two tabs")],
        }
    )


def unbuilt():
    failure = BuildFailure(message="The app exited.", advice="Check start.", output="No module named shop")
    scores = dict.fromkeys(failing().scores) | {"build": 0.0}
    return passing(verdict="fail", build_failure=failure, scores=scores, counts={}, cells=[], grid={})


def long_history():
    """A failed call and a failed write, many routine events, and one that is retried again and again."""
    route, kind = "POST /v1/checkout/sessions", "checkout.session.async_payment_succeeded"
    history = [
        Acted("buy", "a", "The customer starts a purchase"),
        Struck(0, f"The reply to {route} is lost"),
        Called("buy", route, 1, None, "buy"),
        Called("buy", route, 2, 200, "buy", replayed=True),
        Wrote("buy", "write", "orders", 1, "buy"),
        Wrote("buy", "committed", "orders", 1, "buy"),
        Requested("buy", "a", "buy", 200),
        Acted("pay", "a", "The customer pays"),
        *(Delivered("pay", "charge.updated", f"evt_{n}", 200) for n in range(200)),
        *[Delivered("pay", kind, "evt_x", 500, detail="Internal Server Error")] * 30,
        Observed("pay", "a", (Reading("credits", 200, (100,)),)),
    ]
    return finding(id="long-1", history=history, faults=[{"kind": "lost_reply", "step": "buy", "on": route}])


def hostile():
    """With the same text wherever the app, an event or a manifest has a say."""
    text = HOSTILE
    lines = [Line(text=text, kind=kind) for kind in ("step", "fault", "detail")]
    history = [
        Acted("pay", "a", text),
        Struck(0, text),
        Called("pay", text, 1, 500, text),
        Delivered("pay", text, text, 500, note=text, detail=text, payload={text: [text]}),
        Requested("pay", "a", text, None, detail=text),
        Exited(text),
        Observed("pay", "a", (Reading(text, {text: text}, (text,)), Reading("other", error=text))),
    ]
    fields = ["title", "story", "fact", "expected", "stake", "fix", "assumes", "log"]
    found = finding(
        **dict.fromkeys(fields, text),
        actual={text: text},
        truth={"plan": text},
        timeline=lines,
        history=history,
    )
    return failing().model_copy(
        update={
            "findings": [found, found.model_copy(update={"id": "known-1", "accepted": text})],
            "build_failure": BuildFailure(message=text, advice=text, timeline=lines, output=text),
            "unknown": [Unknown(what=text, why=text)],
            "grid": {text: {text: "fail"}},
            **{name: [text] for name in ("warnings", "notes", "skipped")},
        }
    )
