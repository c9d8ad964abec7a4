"""Cuts a failing life down to the shortest and plainest that still fails, so that any seed ends at the same one."""

from collections.abc import Awaitable, Callable, Iterator
from itertools import combinations

from faultlab.engine.planning.lives.model import Life, Model, standing_after

_MOST_TRIALS = 150


async def shorten(life: Life, model: Model, attempt: Callable[[Life], Awaitable[Life | None]]) -> Life:
    """`attempt` plays a life. If it goes wrong in the same way, it gives as much of it as was lived."""

    def size(it: Life) -> tuple[int, list[int]]:
        return sum(len(move.actions) for move in it), [model.moves.index(move) for move in it]

    tried = {life, *(told[:length] for told in model.told for length in range(len(told) + 1))}
    left = _MOST_TRIALS
    while True:
        for other in _others(life, model):
            if left and other not in tried and size(other) < size(life) and model.allows(other):
                tried.add(other)
                left -= 1
                if shorter := await attempt(other):
                    life = shorter
                    break
        else:
            return life


def _others(life: Life, model: Model) -> Iterator[Life]:
    """Boldest first: a life that passes costs a moment, and one that fails a whole deadline."""
    spans = sorted(combinations(range(len(life) + 1), 2), key=lambda it: it[0] - it[1])
    for start, end in spans:
        yield life[:start] + life[end:]
    # A move and the one that undoes it can only go together.
    for first, second in combinations(range(len(life)), 2):
        yield life[:first] + life[first + 1 : second] + life[second + 1 :]
    for start, end in spans:
        for move in model.moves if end - start <= 3 else ():
            other = (*life[:start], move)
            if standing_after(other) == standing_after(life[:end]) or end == len(life):
                yield other + life[end:]
    for place, target in combinations(range(len(life)), 2):
        yield (*life[:place], life[target], *life[place:target], *life[target + 1 :])
        yield (*life[:place], *life[place + 1 : target + 1], life[place], *life[target + 1 :])
