"""Draws lives. Hypothesis makes the choices, among the moves that would show most that is new."""

from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from itertools import combinations

from faultlab.engine.planning.generating import generated
from faultlab.engine.planning.lives.model import Life, Model, standing_after
from faultlab.engine.planning.lives.moves import Move

# A longer life shows more orders of steps for one sign-up, but is slower to shorten.
_MOVES = 14
# After so many lives in a row with nothing new, there is little left to find.
_MOST_STALE = 25
_CHOICES = 256
_CHANGES = ("change_plan", "change_seats")
# How far below the best a move may be, and still be chosen.
_NEARLY = 0.9
# What a move counts for if something new could follow it.
_AHEAD = 3


class Drawer:
    def __init__(self, model: Model, seed: int, *, counts_periods: bool = False) -> None:
        """A fact that `counts_periods` is not judged once a changed plan renews, so half of the lives go without."""
        self.model, self._seed, self._sometimes_keeps_plan = model, seed, counts_periods
        self._seen: Counter[Hashable] = Counter()
        for life in model.told:
            self._seen.update(_features_of(life))

    def lives(self) -> Iterator[Life]:
        """Each is drawn only when asked for, so that it takes account of all that was learned until then."""
        from hypothesis import strategies

        stale = 0
        for number, choices in enumerate(generated(strategies.binary(min_size=_MOVES, max_size=_MOVES), self._seed)):
            life = self._walk(choices, keeps_plan=self._sometimes_keeps_plan and number % 2 == 1)
            features = list(_features_of(life))
            if any(not self._seen[it] for it in features):
                stale = 0
                self._seen.update(features)
                yield life
            elif (stale := stale + 1) >= _MOST_STALE:
                return

    def forget(self, life: Life, lived: int) -> None:
        """Only so many of its moves were made, so the rest is still to be seen."""
        self._seen.subtract(_features_of(life, lived))

    def _walk(self, choices: Sequence[int], *, keeps_plan: bool) -> Life:
        life: Life = ()
        own: Counter[Hashable] = Counter()

        def options(life: Life) -> list[Move]:
            moves, standing = self.model.next_moves(life), standing_after(life)
            if keeps_plan and any(it.kind in _CHANGES for it in life):
                moves = [it for it in moves if not it.kind.startswith("renew")]
            going_on = [it for it in moves if it.then(standing).status != "over"]
            return going_on if going_on and len(life) < len(choices) - 1 else moves

        def worth(move: Move) -> float:
            now = sum(weight / (1 + self._seen[it] + own[it]) ** 2 for it, weight in _features(life, move))
            # Some moves, such as a recovery, can only be reached through another.
            triples = [(*(it.kind for it in life[-1:]), move.kind, it.kind) for it in options((*life, move))]
            return now + _AHEAD * max((1 / (1 + self._seen[it] + own[it]) ** 2 for it in triples), default=0)

        for choice in choices:
            moves = options(life)
            if not moves:
                break
            worths = {move: worth(move) for move in moves}
            best = [move for move in moves if worths[move] >= _NEARLY * max(worths.values())]
            move = best[choice * len(best) // _CHOICES]
            own.update(it for it, _ in _features(life, move))
            life = (*life, move)
        return life


def _features(life: Life, move: Move) -> Iterator[tuple[Hashable, float]]:
    """What this move would show after this life, with how much each counts."""
    kinds = tuple(it.kind for it in life)
    yield (standing_after(life), move.actions), 1
    yield ("after", *(it.actions for it in life[-1:]), move.actions), 1
    for length, weight in ((1, 1), (2, 6), (3, 3)):
        yield (*kinds[-length:], move.kind), weight
    # What a move leaves behind may do its harm only some moves later.
    for length in (2, 3):
        earlier = dict.fromkeys(combinations(kinds[-6:], length))
        yield from ((("some time after", *it, move.kind), 1 / len(earlier)) for it in earlier)


def _features_of(life: Life, start: int = 0) -> Iterator[Hashable]:
    return (it for place in range(start, len(life)) for it, _ in _features(life[:place], life[place]))
