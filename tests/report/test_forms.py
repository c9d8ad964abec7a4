import io
import re
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt

from faultlab.engine.results import Reproduced, Unknown
from faultlab.report import html, junit, markdown, terminal
from faultlab.stories import STORIES
from graders.scoring import Cell
from tests.report import samples


def shown(report):
    out = terminal.console()
    out.file, out.width = io.StringIO(), 80
    terminal.show(out, report)
    return out.file.getvalue()


def suite(report):
    return ElementTree.fromstring(junit.render(report).encode()).find("testsuite")


PLAIN = {"build": "passed", "pay": "passed", "complete": "passed"}


def outcomes(report):
    cases = suite(report).iter("testcase")
    harsh = {"faultlab.harsh": "harsh "}
    return {
        harsh.get(case.get("classname"), "") + case.get("name"): case[0].tag if len(case) else "passed"
        for case in cases
    }


def tokens(report):
    parser = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    return [it for block in parser.parse(markdown.render(report)) for it in block.children or [block]]


@pytest.mark.parametrize(
    ("sample", "expected"),
    [
        (samples.passing, PLAIN | {"duplicate": "passed"}),
        (samples.failing, PLAIN | {"duplicate": "failure"}),
        (samples.unjudged, PLAIN | {"duplicate": "error"}),
        (samples.tolerated, PLAIN | {"duplicate": "skipped", "harsh duplicate": "skipped"}),
        (samples.unbuilt, {"build": "failure", "complete": "skipped"}),
    ],
)
def test_junit_fails_on_what_fails_the_run(sample, expected):
    assert outcomes(sample()) == expected
    counted = [int(suite(sample()).get(name)) for name in ("tests", "failures", "errors", "skipped")]
    assert counted == [len(expected), *map(list(expected.values()).count, ("failure", "error", "skipped"))]


def test_junit_keeps_a_cases_name_whatever_its_result():
    def names(report):
        return sorted((case.get("classname"), case.get("name")) for case in suite(report).iter("testcase"))

    assert names(samples.failing()) == names(samples.passing()) == names(samples.unjudged())
    told = samples.finding(faults=[], story="full_refund", axis=STORIES["full_refund"].axis)
    broken = samples.passing(
        findings=[told], cells=[Cell(told.axis, "full_refund", "fail", 1)], grid={"full_refund": {"": "fail"}}
    )
    assert names(broken) == names(samples.passing(cells=[], grid={"full_refund": {"": "pass"}}))
    assert outcomes(broken)["full_refund"] == "failure"


def test_junit_fails_every_cell_of_one_cause_and_what_only_the_search_found():
    cells = [*samples.failing().cells, Cell("idempotence", "burst", "fail", 1)]
    shared = samples.passing(findings=[samples.finding(also=["burst"])], cells=cells)
    assert outcomes(shared) == PLAIN | {"duplicate": "failure", "burst": "failure"}
    searched = samples.passing(findings=[samples.finding()], searched=9)
    assert outcomes(searched) == PLAIN | {"duplicate": "passed", "search": "failure"}


def test_junit_has_only_the_attributes_that_jenkins_allows():
    counts = {"name", "time", "tests", "failures", "errors"}
    allowed = {"testsuites": counts, "testsuite": {*counts, "skipped"}, "testcase": {"name", "classname"}}
    allowed |= {"property": {"name", "value"}, "properties": set(), "system-out": set()}
    for report in (samples.tolerated(), samples.hostile()):
        for element in ElementTree.fromstring(junit.render(report)).iter():
            assert element.attrib.keys() <= allowed.get(element.tag, {"message", "type"})


@pytest.mark.parametrize("form", [shown, markdown.render, html.render, junit.render])
def test_an_interrupted_run_shows_its_provisional_finding_and_never_says_that_there_is_none(form):
    cut = {"interrupted": True, "unknown": [Unknown(what="the rest of the run", why="The run was interrupted.")]}
    suspected = samples.finding(reproduced=Reproduced(failed=0, of=0), replay="")
    text = form(samples.failing().model_copy(update=cut | {"findings": [suspected]})).lower()
    assert re.search("(· |; )provisional", text.replace("\\", "")) and "interrupted" in text
    text = form(samples.passing(verdict="unknown", **cut))
    assert "interrupted" in text and "no finding" not in text.lower() and "PASS" not in text


def test_junit_does_not_pass_a_build_that_was_not_judged():
    assert outcomes(samples.passing(scores={"build": None}, cells=[]))["build"] == "error"


@pytest.mark.parametrize("form", [shown, markdown.render])
@pytest.mark.parametrize(
    ("sample", "phrases"),
    [
        (samples.passing, ["PASS", "no finding"]),
        (samples.failing, ["FAIL", "1 finding", "credits = 200", "! Stripe sends", "faultlab replay"]),
        (samples.unjudged, ["UNKNOWN", "1 cell unknown", "The twin lacks GET /v1/quotes"]),
        (samples.tolerated, ["PASS", "no new finding", "Reason: Mended in the next", "Harsh, not scored"]),
        (samples.unbuilt, ["FAIL", "the build failed", "Check start.", "No module named shop"]),
    ],
)
def test_summaries_tell_the_verdict_and_why(form, sample, phrases):
    text = form(sample())
    assert [phrase for phrase in phrases if phrase not in text] == []
    assert ("PASS" in text) == ("PASS" in phrases)


def test_the_terminal_counts_only_new_findings_and_says_how_to_accept_one():
    report = samples.tolerated()
    assert "checks.accept" not in shown(report)
    report.verdict, report.findings = "fail", [*report.findings, samples.finding(id="fresh-1")]
    text = shown(report)
    assert text.splitlines()[-1].startswith("FAIL: 1 new finding (")
    assert '[checks.accept]:\n  "fresh-1" = "' in text


def test_suggested_facts_can_be_pasted():
    facts = f'[facts.credits]\nsql = "select {"credits, " * 30}1 from users"\nexpect = "100 * payments"'
    assert f"\n{facts}\n" in shown(samples.passing(suggestion=facts))


@pytest.mark.parametrize("sample", [samples.failing, samples.tolerated, samples.unbuilt])
def test_no_line_in_the_terminal_ends_in_a_space(sample):
    assert [line for line in shown(sample()).splitlines() if line != line.rstrip()] == []


@pytest.mark.parametrize("form", [shown, markdown.render, junit.render, html.render])
def test_control_characters_and_lone_surrogates_reach_no_form(form):
    text = form(samples.hostile())
    assert "owned" in text
    assert set(text).isdisjoint(samples.CONTROLS)


def test_the_apps_text_stays_text_in_the_terminal():
    text = shown(samples.hostile())
    assert "[red]rich[/red] :smile:" in text
    assert [line for line in text.splitlines() if line.lstrip().startswith("::error::")] == []


def test_the_apps_text_stays_text_in_xml():
    parsed = suite(samples.hostile())
    assert not parsed.findall(".//script")
    assert all(it.get("message").startswith("<script>document") for it in parsed.iter("failure"))


def test_the_apps_text_stays_text_in_markdown():
    parsed = tokens(samples.hostile())
    assert {it.type for it in parsed}.isdisjoint({"html_inline", "link_open", "image", "em_open", "code_inline"})
    assert [it.content.strip() for it in parsed if it.type == "html_block"] == [
        "<details><summary>What happened, and how to replay it</summary>",
        "</details>",
    ]
    assert sum(it.tag == "h1" for it in parsed) == 0
    prose = "".join(it.content for it in parsed if it.type == "text")
    assert "[link](http://127.0.0.1/) **bold** _em_ |" in prose
    assert "@team" not in prose and "#12" not in prose


@pytest.mark.parametrize("warning", ["- item", "+ item", "1. item", "---", "> quote", "    code"])
def test_a_list_item_starts_no_block_of_its_own(warning):
    assert warning.strip() in [it.content for it in tokens(samples.passing(warnings=[warning]))]


def test_markdown_stays_under_githubs_limit():
    big = "é<" * 5000
    report = samples.failing()
    report.findings = [samples.finding(title=big, fix=big, actual=big, expected=big, assumes=big)] * 200
    report.unknown = [Unknown(what=big, why=big)] * 200
    text = markdown.render(report)
    assert len(text.encode()) < 65_536
    assert "200 findings" in text and "Cut short" in text
    assert text.count("<details>") == text.count("</details>") > 0


@pytest.mark.parametrize(("story", "said"), [("pay", True), ("job", False)])
def test_nothing_is_paid_is_said_only_of_a_customer(story, said):
    report = samples.failing().model_copy(update={"findings": [samples.finding(story=story, truth={"payments": 0})]})
    assert ("nothing is paid" in shown(report)) is said
