"""What may follow what in this app: the moves that its stories showed to work, and nothing that they ruled out."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from faultlab.engine.outcome import Outcome
from faultlab.engine.plan import Plan
from faultlab.engine.planning.lives.moves import ENDING_AT_ONCE, MOVES, Move, Standing
from faultlab.stories import Flow, Step, steps
from graders.history import Observed, entries

Life = tuple[Move, ...]
"""What happens to one customer after they sign up."""

# One refusal may be chance, as when a credit pays the renewal that was to be declined.
_MOST_REFUSALS = 3
_OWN = ("own", "use")
_STANDING = ("status", "subscriptions", "cancels", "plan", "payments", "refunds")
_STATUSES = {"active": "live", "trialing": "live", "past_due": "past_due", "canceled": "ended"}


class Model:
    def __init__(self, flow: Flow, passed: Iterable[Outcome], *, waits: bool = False, again: bool = True) -> None:
        """`passed` are the stories that went through. `again` is False if a customer need not be able to buy twice."""
        self._avoided: list[tuple[str, ...]] = []
        self._refused: Counter[tuple[Standing, Move]] = Counter()
        self._known = [it for it in MOVES[flow.name] if waits or not it.actions[0].startswith("wait")]
        self.told: list[Life] = []
        """The stories themselves, as far as they can be told in moves."""
        stories = [it for it in passed if it.plan.flow is flow and all(step.who == "a" for step in it.plan.steps)]
        for story in stories:
            if story.plan.steps[-1].action == "ask:cancel" and not _last_truth(story).get("subscriptions"):
                self._known = [ENDING_AT_ONCE if it.actions == ENDING_AT_ONCE.actions else it for it in self._known]
        self.told += map(self._read, stories)
        used = dict.fromkeys(move for life in self.told for move in life)
        self.moves = [it for it in self._known if it in used] + [it for it in used if it not in self._known]
        """Plainest first."""
        self._again = again and any(sum(move.opens and move in self._known for move in it) > 1 for it in self.told)

    def _read(self, story: Outcome) -> Life:
        """What is left when no known move fits becomes a move of its own, for customers who stand as this one did."""
        rest = _actions(story.plan.steps[1:])
        life: Life = ()
        standing, truth, alone = Standing(), _last_truth(story), _standing_alone(story)
        while rest:
            fitting = (it for it in self._known if rest[: len(it.actions)] == it.actions and it.when(standing))
            move = next(fitting, None)
            if move is None and life and rest[0] in alone:
                move = _own(rest[0], standing)
            if move is None:
                worth_adding = life and not all(it.kind.only_waits for it in steps(*rest))
                return (*life, _learned(rest, standing, truth)) if worth_adding else life
            life, standing, rest = (*life, move), move.then(standing), rest[len(move.actions) :]
        # An app that charges a card itself may leave a challenge open for good.
        return () if standing.charge == "new" and not truth.get("payments") else life

    def avoid(self, story: Iterable[Step]) -> None:
        """No life will have these steps in this order, whatever comes between them."""
        self._avoided.append(_actions(story)[1:])

    def note_refusal(self, life: Life) -> None:
        """Its last move could not be made."""
        self._refused[standing_after(life[:-1]), life[-1]] += 1

    def next_moves(self, life: Life) -> list[Move]:
        """Those worth trying next."""
        standing = standing_after(life)
        possible = (it for it in self.moves if self._may_follow(life, standing, it))
        hopeful = (it for it in possible if self._refused[standing, it] < _MOST_REFUSALS)
        return [it for it in hopeful if not self._is_avoided((*life, it))]

    def allows(self, life: Life) -> bool:
        standing = Standing()
        for place, move in enumerate(life):
            if not self._may_follow(life[:place], standing, move):
                return False
            standing = move.then(standing)
        return bool(life) and not self._is_avoided(life)

    def _may_follow(self, life: Life, standing: Standing, move: Move) -> bool:
        if standing.status == "over" or (move.once and move in life) or (move.opens and life and not self._again):
            return False
        return move.when(standing)

    def _is_avoided(self, life: Life) -> bool:
        actions = [action for move in life for action in move.actions] if self._avoided else []
        return any(_is_within(it, actions) for it in self._avoided)


def standing_after(life: Life) -> Standing:
    standing = Standing()
    for move in life:
        standing = move.then(standing)
    return standing


def plan_of(life: Life) -> Plan:
    return Plan(steps("signup", *(action for move in life for action in move.actions)))


def until(life: Life, step: str) -> Life:
    """Up to the move that this step of its plan belongs to."""
    left = len(plan_of(life).until(step).steps) - 1
    for place, move in enumerate(life):
        if (left := left - len(move.actions)) <= 0:
            return life[: place + 1]
    return life


def _actions(story: Iterable[Step]) -> tuple[str, ...]:
    """As a life would have them. There, `renew` also ends a trial."""
    own = ((it.who, "renew" if it.do == "end_trial" else it.action) for it in story if it.do != "remind")
    return tuple(action if who == "a" else f"{who}.{action}" for who, action in own)


def _is_within(part: Sequence[str], whole: Sequence[str]) -> bool:
    rest = iter(whole)
    return all(it in rest for it in part)


def _last_truth(story: Outcome) -> Mapping[str, Any]:
    return next((it.truth for it in reversed(list(entries(story.history, Observed))) if it.who == "a"), {})


def _standing_alone(story: Outcome) -> set[str]:
    """The app's own steps that left nothing to pay, and left the customer standing as before."""
    seen = {it.step: [it.truth.get(name) for name in _STANDING] for it in entries(story.history, Observed)}
    taken = story.plan.steps
    return {
        step.action
        for before, step, after in zip(taken, taken[1:], (*taken[2:], None), strict=False)
        if step.do in _OWN and seen.get(before.name) == seen.get(step.name) and not (after and after.kind.pays)
    }


def _own(action: str, shown: Standing) -> Move:
    def place(it: Standing) -> tuple[object, ...]:
        return it.status, it.cancels, "new" if it.charge == "kept" else it.charge

    return Move((action,), action, lambda it: place(it) == place(shown), lambda it: it)


def _learned(actions: tuple[str, ...], before: Standing, truth: Mapping[str, Any]) -> Move:
    """A life goes on after the app's own steps. Any other may leave Stripe in a state that the model lacks."""
    if not any(it.partition(":")[0] in _OWN for it in actions) or truth.get("subscriptions", 0) > 1:
        after = Standing("over")
    elif before.status == "none":
        after = replace(before, charge="closed", in_dispute=False)
    else:
        status = _STATUSES.get(truth.get("status", ""), "over")
        after = Standing(status, status in ("live", "past_due") and bool(truth.get("cancels")), on_other_plan=True)
    return Move(actions, " ".join(actions), before.__eq__, lambda _: after, once=True)
