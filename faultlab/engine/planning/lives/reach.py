"""How far a fact's `expect` can be trusted beyond the fixed stories, which may be all that it was written for."""

import ast
from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise
from typing import Any

from faultlab.engine.outcome import Outcome
from faultlab.manifest import Fact, names_of
from graders.history import Observed, entries
from graders.verdict import Breach

Truth = Mapping[str, Any]

_STATE = frozenset({"subscriptions", "status", "plan", "cancels", "quantity", "currency", "paid_until", "now"})
_PERIODS = frozenset({"invoices_paid", "periods_paid"})
_GAINS = frozenset({"payments", "orders", "amount_paid", *_PERIODS})
_COUNTS = _GAINS | {"refunds", "full_refunds", "disputes", "trials", "amount_tax", "amount_discounted"}
_COUNTS |= {"amount_refunded", "amount_refund_pending", "amount_disputed"}


class Reach:
    """A sum of counts holds for any life, and so does what depends only on the present. Much else may not."""

    def __init__(self, facts: Mapping[str, Fact], passed: Iterable[Outcome]) -> None:
        self._facts = facts
        self._stories = [[it.truth for it in _observed(story)] for story in passed]

    def doubt(self, failure: Outcome) -> str:
        """Why the manifest may be at fault and not the app. Empty if any of the breaches is sure."""
        doubts = [self._doubt(it, failure) for it in failure.verdict.breaches]
        return doubts[0] if all(doubts) else ""

    def _doubt(self, breach: Breach, failure: Outcome) -> str:
        fact = self._facts.get(breach.fact or "") if breach.rule == "facts" else None
        if fact is None or fact.expect is None:
            return ""
        seen, tree = _observed(failure), ast.parse(f"({fact.expect}\n)", mode="eval").body
        names, life = set(names_of(fact.expect)), [it.truth for it in seen]
        if (fact.mail is not None or fact.calls is not None) and names & _STATE:
            return "it counts what was ever sent, and its expect goes by how things stand now"
        if any(life[-1].get(it) for it in names - _STATE - _COUNTS) and _starts_afresh(failure):
            return "no story shows whether what it counts starts again with a new period or subscription"
        if names & _COUNTS and not _adds_up(tree) and not self._were_seen(names - {"now", "paid_until"}, life):
            return "its expect has a condition on a count, and no story got to these counts"
        if {"status", "cancels"} <= names and isinstance(breach.expected, str):
            return "" if self._were_seen({"status", "cancels"}, life[-1:]) else "no story shows which comes first here"
        if names & _PERIODS and not isinstance(tree, ast.Name) and self._was_granted_on_a_new_plan(breach, seen):
            return "no story shows what a period of that plan is worth"
        if isinstance(breach.expected, int | float) and isinstance(breach.actual, int | float):
            if breach.expected < 0 <= breach.actual:
                return "its expect has gone below zero"
            divides = any(isinstance(it, ast.Div | ast.FloorDiv) for it in ast.walk(tree))
            if divides and _may_round(breach, life[-1]):
                return "the difference may be only one of rounding"
        return ""

    def _were_seen(self, names: set[str], life: Iterable[Truth]) -> bool:
        def values(truth: Truth) -> str:
            return repr([truth.get(it) for it in sorted(names)])

        return set(map(values, life)) <= {values(truth) for story in self._stories for truth in story}

    def _was_granted_on_a_new_plan(self, breach: Breach, seen: Sequence[Observed]) -> bool:
        """A period that grants nothing is wrong on any plan."""
        known = {_tier(now) for story in self._stories for then, now in pairwise(story) if _paid(then, now)}

        def value(at: Observed) -> Any:
            return next((it.actual for it in at.readings if it.fact == breach.fact), None)

        paid = ((then, now) for then, now in pairwise(seen) if now.step == breach.step and _paid(then.truth, now.truth))
        return any(_tier(now.truth) not in known and value(then) != value(now) for then, now in paid)


def _observed(outcome: Outcome) -> list[Observed]:
    return [it for it in entries(outcome.history, Observed) if it.who == "a"]


def _tier(truth: Truth) -> tuple[Any, Any]:
    return truth.get("plan"), truth.get("quantity")


def _paid(then: Truth, now: Truth) -> bool:
    return any(now.get(it) != then.get(it) for it in _PERIODS)


def _starts_afresh(failure: Outcome) -> bool:
    steps = failure.plan.until(failure.verdict.breaches[0].step).steps
    return any(it.kind.jumps or it.do == "cancel" for it in steps) or sum(it.do == "subscribe" for it in steps) > 1


def _may_round(breach: Breach, truth: Truth) -> bool:
    """The app may round each refund or order, where `expect` rounds their sum."""
    shares = truth.get("refunds", 0) + truth.get("disputes", 0) + truth.get("invoices_paid", 0)
    return bool(abs(breach.actual - breach.expected) < min(shares, max(abs(breach.expected) / 10, 1.5)))


def _adds_up(node: ast.expr) -> bool:
    """Whether it is a sum of counts, or asks only whether such a sum of gains and losses is above some number."""
    if isinstance(node, ast.IfExp) and not _names(node.body) and not _names(node.orelse):
        node = node.test
    elif not isinstance(node, ast.Compare):
        return _is_sum(node)
    parts = [node.left, *node.comparators] if isinstance(node, ast.Compare) else [node]
    is_equality = isinstance(node, ast.Compare) and any(isinstance(it, ast.Eq | ast.NotEq) for it in node.ops)
    return bool(_names(node) & _GAINS) and not is_equality and all(map(_is_sum, parts))


def _is_sum(node: ast.expr) -> bool:
    match node:
        case ast.Constant() | ast.Name():
            return not _names(node) & _STATE
        case ast.BinOp(left, ast.Add() | ast.Sub(), right):
            return _is_sum(left) and _is_sum(right)
        case ast.BinOp(left, ast.Mult() | ast.Div() | ast.FloorDiv(), right):
            return not (_names(left) and _names(right)) and _is_sum(left) and _is_sum(right)
        case ast.UnaryOp(ast.USub(), part):
            return _is_sum(part)
        case ast.Call(ast.Name("round" | "max"), parts):
            return all(map(_is_sum, parts))
    return False


def _names(node: ast.expr) -> set[str]:
    return set(names_of(ast.unparse(node)))
