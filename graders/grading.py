"""Joins the rules' remarks into a trial's verdict. To add a rule, write its file under rules/ and list it here."""

from graders.history import History
from graders.rules import as_once, deadline, facts, hygiene, job_ends, limits, once, outside, progress, unchecked
from graders.verdict import Breach, Caution, Doubt, Verdict

# A finding is titled by its first breach, so the rule nearest to the money comes first.
RULES = (once, as_once, facts, job_ends, progress, unchecked, outside, limits, deadline, hygiene)


def grade(history: History) -> Verdict:
    remarks = [remark for rule in RULES for remark in rule.grade(history)]
    breaches = tuple(remark for remark in remarks if isinstance(remark, Breach))
    doubts = [remark for remark in remarks if isinstance(remark, Doubt)]
    if not breaches and not doubts and unchecked.is_empty(history):
        doubts = [Doubt("The trial observed nothing.")]
    unknown = tuple(dict.fromkeys(doubt.text for doubt in doubts))
    warnings = tuple(dict.fromkeys(remark.text for remark in remarks if isinstance(remark, Caution)))
    if any(doubt.voids for doubt in doubts):
        return Verdict("unknown", (), unknown)
    return Verdict("fail" if breaches else "unknown" if doubts else "pass", breaches, unknown, warnings)
