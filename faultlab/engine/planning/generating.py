"""An endless, seeded stream of what a Hypothesis strategy draws."""

from collections.abc import Iterator
from itertools import count
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from hypothesis.strategies import SearchStrategy

T = TypeVar("T")

_BATCH = 50


def generated(strategy: "SearchStrategy[T]", seed: int) -> Iterator[T]:
    """Hypothesis only generates. Its shrinker needs many times more trials, and gives up on flaky ones."""
    import hypothesis

    settings = hypothesis.settings(
        max_examples=_BATCH,
        database=None,
        deadline=None,
        phases=[hypothesis.Phase.generate],
        suppress_health_check=list(hypothesis.HealthCheck),
    )
    drawn: list[T] = []

    def keep(example: T) -> None:
        drawn.append(example)

    for batch in count():
        hypothesis.seed(f"{seed}/{batch}")(settings(hypothesis.given(strategy)(keep)))()
        yield from drawn
        drawn.clear()
