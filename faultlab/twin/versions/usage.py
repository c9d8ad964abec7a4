"""Which API version an app is written for, going by its calls."""

from collections import defaultdict

_MAKES_A_PAYMENT = {f"POST /v1/{it}" for it in ("checkout/sessions", "payment_intents", "subscriptions", "charges")}


class VersionUsage:
    def __init__(self) -> None:
        self._weights: dict[tuple[str, str], float] = {}

    def note(self, version: str, route: str, *, serving: bool) -> None:
        # A seed script may have an SDK of its own.
        weight = 0.01 if not serving else 1.5 if route in _MAKES_A_PAYMENT else 1
        self._weights[version, route] = max(weight, self._weights.get((version, route), 0))

    @property
    def usual(self) -> str | None:
        """The version that most of its routes use. One call may be pinned to another."""
        totals: dict[str, float] = defaultdict(float)
        for (version, _), weight in self._weights.items():
            totals[version] += weight
        return max(sorted(totals, reverse=True), key=totals.__getitem__, default=None)
