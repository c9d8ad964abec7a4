"""A flow is one way in which an app takes money. Each story belongs to one."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

from faultlab.manifest import Fact, Manifest
from graders.history import Wish


@dataclass(frozen=True)
class Flow:
    name: str
    """Also the step that opens it."""
    applies: Callable[[Manifest], bool] = field(repr=False)
    wish: Wish | None = None
    """What a customer gets by it. A flow with none has no customers: each of its trials takes a fresh app and twin."""
    most_trials: int | None = None
    """Its own cap in a sweep."""

    @property
    def has_customers(self) -> bool:
        return self.wish is not None

    def facts(self, manifest: Manifest) -> dict[str, Fact]:
        """In a manifest with a job, a fact that names no customer is about the job."""
        saved = {key for step in manifest.steps.values() for request in step for key in request.save}

        def is_personal(fact: Fact) -> bool:
            by_cookie = fact.get is not None and bool(manifest.steps)
            named = fact.names & {"email", "user", "purchase", "customer", *saved}
            counts = fact.mail is not None or fact.calls is not None
            return manifest.job is None or counts or by_cookie or bool(named)

        return {name: fact for name, fact in manifest.facts.items() if is_personal(fact) == self.has_customers}


def mirrors(manifest: Manifest) -> bool:
    """Whether everything starts on Stripe's side."""
    return not {BUY.name, SUBSCRIBE.name} & manifest.steps.keys()


def _sells(step: str, manifest: Manifest, *, recurring: bool) -> bool:
    if not mirrors(manifest):
        return step in manifest.steps
    hears = manifest.webhook or manifest.app.reconcile or manifest.app.worker
    priced = any(price.amount and bool(price.interval) == recurring for price in manifest.prices.values())
    return bool(hears and priced and (manifest.job is None or BUY.facts(manifest)))


BUY = Flow("buy", partial(_sells, "buy", recurring=False), "payment")
SUBSCRIBE = Flow("subscribe", partial(_sells, "subscribe", recurring=True), "subscription")
JOB = Flow("job", lambda manifest: manifest.job is not None, most_trials=80)

FLOWS = {flow.name: flow for flow in (BUY, SUBSCRIBE, JOB)}
