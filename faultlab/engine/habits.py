"""What a run learns about the app from trials with no fault, and shares between its copies."""

import re
from collections import deque
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field
from typing import Any

# stripe-node 18.5 never settles a call whose reply is cut off, and 23 raises. Versions between are untried.
_NODE_SDK_THAT_SURVIVES_A_CUT = 23


@dataclass
class Habits:
    settle: float
    lag: float = 0.0
    """The longest that the facts took to follow a delivered event. Zero for an app that works in the request."""
    first_quiet: float = 0.0
    """How long to watch each step while the lag is still being learned."""
    api_version: str | None = None
    sdk: str = ""
    names_payable: set[str] = field(default_factory=set)
    """Steps whose reply names the checkout or intent to pay."""
    refuses: set[tuple[str, str]] = field(default_factory=set)
    """Events that were refused up to a deadline while the facts were right. They are not waited for again."""
    answered: set[str] = field(default_factory=set)
    """Facts whose address has answered 2xx, so that a 404 there means "none" and not "wrong address"."""
    references: dict[Hashable, dict[str, Any]] = field(default_factory=dict)
    """What the facts without `expect` read with no fault."""
    unjudged: set[str] = field(default_factory=set)
    rules: Mapping[str, Callable[[Mapping[str, Any], Mapping[str, Any]], bool]] = field(default_factory=dict)
    """A user's own rules by name, over a customer's facts and truth."""
    refund_parts: int | None = None
    relies_on_reconcile: bool = False
    stays_wrong: bool | None = None
    """Whether wrong facts stay as they are while nothing is sent. None until a trial has failed in that way."""
    clean_job: dict[str, int] | None = None
    durations: deque[float] = field(default_factory=lambda: deque(maxlen=200))

    @property
    def quiet(self) -> float:
        """How long work in the background may stay unseen."""
        return min(self.settle, 1.5 * self.lag + 0.02) if self.lag else 0.0

    @property
    def long_quiet(self) -> float:
        return min(self.settle, 1 + 3 * self.lag)

    @property
    def usual_seconds(self) -> float:
        """Nine in ten requests to the app are answered within this."""
        ordered = sorted(self.durations)
        return ordered[len(ordered) * 9 // 10] if ordered else 0.05

    @property
    def race_seconds(self) -> float:
        """Long enough for a request to get as far as its first write or call."""
        return min(0.5, 0.04 + 2 * self.usual_seconds)

    @property
    def timeout(self) -> float:
        """Generous, since a first request may compile its route."""
        return max(30.0, self.settle)

    @property
    def cut_hangs_sdk(self) -> bool:
        node = re.search(r"NodeBindings/(\d+)", self.sdk)
        return bool(node and int(node[1]) < _NODE_SDK_THAT_SURVIVES_A_CUT)
