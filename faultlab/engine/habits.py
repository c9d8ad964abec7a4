"""What a run learns about the app from trials with no fault, and shares between its copies."""

import re
from collections import deque
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field
from typing import Any

# Earlier releases never settle a call whose reply is cut off.
_NODE_SDK_THAT_SURVIVES_A_CUT = (22, 6)
_MAKES_A_PAYMENT = tuple(
    f"POST /v1/{it}" for it in ("checkout/sessions", "payment_intents", "subscriptions", "charges")
)


@dataclass
class Habits:
    settle_seconds: float
    lag: float = 0.0
    """The longest that the facts took to follow a delivered event. Zero for an app that works in the request."""
    first_quiet: float = 0.0
    """How long to watch each step while the lag is still being learned."""
    versions: dict[tuple[str, str], float] = field(default_factory=dict)
    """The weight of each API version and route that the build used."""
    built: bool = False
    sees_writes: bool = True
    """Whether the facts change only after a database write that was seen."""
    completed: set[Hashable] = field(default_factory=set)
    """The beginnings of stories that went through with no fault."""
    accepts: set[str] = field(default_factory=set)
    refuses_with: set[int] = field(default_factory=set)
    """With no fault: the event types that the app accepted, and its statuses for those that it never did."""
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
    most_alike_in_job: int = 1
    durations: deque[float] = field(default_factory=lambda: deque(maxlen=200))

    @property
    def settle(self) -> float:
        """How long the app has to put things right. A crash may make it wait out its lag twice."""
        return max(self.settle_seconds, 2.5 * self.lag)

    @property
    def api_version(self) -> str | None:
        """The version that most of the app's routes use. One call may be pinned to another."""
        weights: dict[str, float] = {}
        for (version, _), weight in self.versions.items():
            weights[version] = weights.get(version, 0) + weight
        return max(sorted(weights, reverse=True), key=weights.__getitem__, default=None)

    def note_version(self, version: str, route: str, *, serving: bool) -> None:
        if not (self.built and self.versions):
            # A seed script may have an SDK of its own.
            weight = 0.01 if not serving else 1.5 if route in _MAKES_A_PAYMENT else 1
            self.versions[version, route] = max(weight, self.versions.get((version, route), 0))

    @property
    def quiet(self) -> float:
        """How long work in the background may stay unseen."""
        return min(self.settle, 1.5 * self.lag + 0.02) if self.lag else 0.0

    @property
    def long_quiet(self) -> float:
        return min(self.settle, 1 + 1.5 * self.lag)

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
        return max(30.0, self.settle_seconds)

    @property
    def cut_hangs_sdk(self) -> bool:
        node = re.search(r"NodeBindings/(\d+)\.(\d+)", self.sdk)
        return bool(node and (int(node[1]), int(node[2])) < _NODE_SDK_THAT_SURVIVES_A_CUT)
