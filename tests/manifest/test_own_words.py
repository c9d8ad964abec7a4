"""Mistakes in a user's own steps, stories, truth values and rules."""

import pytest

from faultlab.engine.planning.selection import Selection
from faultlab.errors import UsageError
from faultlab.manifest import load, query_truth

APP = "[app]\nstart = 'x'\n[steps]\nbuy = { post = '/' }\n"
SPEND = APP + "spend = { post = '/' }\n[stories]\nspending = ['buy', 'pay', 'spend']\n"
FACT = "[facts.plan]\nrun = 'x'\n"


def select(tmp_path, text, *only):
    (tmp_path / "faultlab.toml").write_text(text)
    return Selection(load(tmp_path), only)


@pytest.mark.parametrize(
    ("text", "told"),
    [
        (SPEND.replace("spend =", "refnud = { post = '/' }\nspend ="), "unknown step. Did you mean refund?"),
        (APP + "spend = { post = '/' }", "must be in a story under [stories]"),
        (SPEND.replace("'spend']", "'spned']"), "steps.spend: unknown step. Did you mean spned?"),
        (SPEND + "more = ['buy', 'pey']", "stories.more: There is no step 'pey'. Did you mean pay?"),
        (SPEND + "more = ['buy', 'c.pay']", "Customers are a and b"),
        (SPEND + "more = ['subscribe', 'pay']", "no way to pay that this manifest has. Put buy in it."),
        (SPEND + "more = []", "stories.more: is empty"),
        (SPEND + "more = 'buy'", "stories.more: must be a list"),
        (SPEND + "duplicate = ['buy']", "stories.duplicate: faultlab has something of that name"),
        (SPEND + FACT + "expect = 'spend'", "write steps.spend"),
        (SPEND + FACT + "expect = 'steps.spent'", "Did you mean steps.spend?"),
        (SPEND + FACT + "expect = 'steps.buy'", "steps.buy is not counted"),
        (SPEND + FACT + "expect = 'plan.upper'", "uses syntax that expect lacks"),
        (SPEND + FACT + "about = 'tem'", "Did you mean team?"),
        (APP + "refund = { post = '/{a.user}' }", "unknown placeholder {a.user}"),
        (APP + "[rules]\none = 'trails <= 1'", "rules.one: unknown name trails. Did you mean trials?"),
        (APP + "[rules]\none = 'trials = 1'", "is not an expression"),
        (APP + "[rules]\none = true", "rules.one: must be text in quotes"),
        (APP + "[rules]\none = '1 < 2'", "checks nothing"),
        (APP + FACT + "[rules]\none = 'plan == plan'", "write facts.NAME"),
        (
            APP + "[truth]\nopen = 'length(invoice)'",
            "truth.open: there is no list named invoice. Did you mean invoices?",
        ),
        (APP + "[truth]\nopen = 'length(invoices'", "is not JMESPath"),
        (APP + "[truth]\norders = 'length(charges)'", "orders already means something"),
    ],
)
def test_a_mistake_is_named_with_its_mend(tmp_path, text, told):
    with pytest.raises(UsageError) as raised:
        select(tmp_path, text)
    assert told in str(raised.value)


def test_a_story_of_ones_own_is_selected_and_skipped_by_name(tmp_path):
    [story] = select(tmp_path, SPEND, "spending").stories
    assert [step.name for step in story.steps] == ["signup", "buy", "pay", "spend"]
    assert "spending" not in select(tmp_path, SPEND + "[checks]\nskip = ['spending']").scope.stories


def test_own_truth_is_null_where_there_is_nothing_yet_and_an_error_where_it_makes_no_sense():
    invoices = [{"status": "open"}, {"status": "paid"}]
    assert query_truth("length(invoices[?status == 'open'])", {"invoice": invoices}.get) == 1
    assert query_truth("length(invoices[0].lines)", lambda _: []) is None
    with pytest.raises(ValueError, match="cannot be worked out"):
        query_truth("sum(invoices[].status)", lambda _: invoices)
