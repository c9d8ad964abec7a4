"""What the trials with no fault teach about the app. A trial reads one profile, and never changes it."""

import math
import re
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from itertools import takewhile
from typing import Any

from faultlab import waits
from faultlab.engine.outcome import Outcome
from faultlab.stories.story import Feature, Step, Story
from graders import evidence
from graders.history import CalledOut, Delivered, Observed, Stopped, Tallied, Usual, entries, refused
from graders.references import References, references
from graders.rules.once import most_alike

Rule = Callable[[Mapping[str, Any], Mapping[str, Any]], bool]

# Earlier releases never settle a call whose reply is cut off.
_NODE_SDK_THAT_SURVIVES_A_CUT = (22, 6)
_DURATIONS_KEPT = 200


@dataclass(frozen=True)
class AppProfile:
    settle_seconds: float
    refund_parts: int | None = None
    rules: Mapping[str, str | Rule] = field(default_factory=dict)
    """A user's own rules by name, over a customer's facts and truth: expressions, or functions."""

    lag: float = 0.0
    """The longest that the facts took to follow a delivered event. Zero for an app that works in the request."""
    start_lag: float = 0.0
    """The same while its workers were still starting."""
    moves_clock: bool = False
    """Whether the app's processes follow the sandbox's clock."""
    why_clock_stays: str = ""
    """Why they or its databases do not, as a sentence."""
    goes_by_date: bool = True
    """Whether it may matter to the app what day it is."""
    durations: tuple[float, ...] = ()
    api_version: str | None = None
    sdk: str = ""
    sees_writes: bool = True
    """Whether the facts change only after a database write that was seen."""
    completed: frozenset[Hashable] = frozenset()
    """The beginnings of stories that went through."""
    accepts: frozenset[str] = frozenset()
    refuses: frozenset[tuple[str, str, int | None]] = frozenset()
    """The type, note and status of each event that it refused to the end while its facts were right."""
    ignored: frozenset[str] = frozenset()
    """Event types that brought no call, write or mail, whether they came on time or late."""
    abridges: bool = False
    """Whether trials may leave out what seems needless."""
    needless: frozenset[str] = frozenset()
    """The ignored event types that also brought no work when they overtook the rest."""
    names_payable: frozenset[str] = frozenset()
    """Steps whose reply names the checkout or intent to pay."""
    answered: frozenset[str] = frozenset()
    """Facts whose address has answered 2xx, so that a 404 there means "none" and not "wrong address"."""
    references: References = field(default_factory=dict)
    unjudged: frozenset[str] = frozenset()
    goes_without: frozenset[str] = frozenset()
    """Routes of other services that were refused, and the story passed."""
    relies_on_reconcile: bool = False
    harms_others: bool = False
    """Whether one customer's step put another's facts wrong, so that trials cannot share the app."""
    meters_each_use: bool | None = None
    """Whether each `use` put one unit on Stripe's meters before the next step. None until one has put any."""
    clean_job: Tallied | None = None
    job_later: Mapping[str, int] | None = None
    """What stood hours after that run, if it has a worker."""
    features: frozenset[tuple[str, Feature]] = frozenset()
    """What it was seen to use, and in which flow."""
    alike: Mapping[str, int] = field(default_factory=dict)
    """By kind, the most equal transfers, reversals or payouts that one occasion brought."""
    usual: Mapping[Hashable, tuple[Usual, ...]] = field(default_factory=dict)
    """What stands in the end after a step that follows one of the manifest's own, by the story up to there."""

    def learn(self, outcomes: Iterable[Outcome], *, watched: bool = True) -> "AppProfile":
        """`watched` says that every write in these trials was recorded."""
        profile = self
        for outcome in outcomes:
            profile = profile._measured(outcome)
            if outcome.passed:
                profile = profile._seen_to_pass(outcome, watched)
        return profile

    def _measured(self, outcome: Outcome) -> "AppProfile":
        seen = outcome.measured
        return replace(
            self,
            lag=max(self.lag, seen.lag),
            durations=(*self.durations, *seen.durations)[-_DURATIONS_KEPT:],
            answered=self.answered | seen.answered,
            names_payable=self.names_payable | seen.names_payable,
            sdk=seen.sdk or self.sdk,
            features=self.features | {(outcome.plan.flow.name, it) for it in seen.features},
        )

    def _seen_to_pass(self, outcome: Outcome, watched: bool) -> "AppProfile":
        plan, history = outcome.plan, outcome.history
        stopped = {it.step for it in entries(history, Stopped)}
        done = list(takewhile(lambda step: step.name not in stopped, plan.steps))
        usage = [(it.truth.get("usage_asked"), it.truth.get("usage_billed")) for it in entries(history, Observed)]
        meters = self.meters_each_use
        if any(asked and billed for asked, billed in usage):
            meters = meters is not False and all(asked == billed for asked, billed in usage)
        alike = dict(self.alike)
        for seen in entries(history, Observed) if not plan.faults else ():
            for it in seen.allowances:
                each = math.ceil(most_alike(seen.movements, it.kind) / it.occasions)
                alike[it.kind] = max(alike.get(it.kind, 1), each)
        tallies = list(entries(history, Tallied))
        return replace(
            self,
            alike=alike,
            meters_each_use=meters,
            sees_writes=self.sees_writes and not (watched and evidence.unseen_writes(history)),
            completed=self.completed | {plan.beginning(done[: count + 1]) for count in range(len(done))},
            accepts=self.accepts | {sent.type for sent in entries(history, Delivered) if sent.accepted},
            refuses=self.refuses | {(sent.type, sent.note, sent.status) for sent in refused(history)},
            goes_without=self.goes_without | {it.route for it in entries(history, CalledOut) if it.ending == "refused"},
            relies_on_reconcile=self.relies_on_reconcile or evidence.relies_on_reconcile(history),
            clean_job=self.clean_job or next(iter(tallies), None),
            job_later=tallies[1].clean if tallies[1:] and not self.clean_job else self.job_later,
        )

    def with_references(self, stories: Iterable[Outcome]) -> "AppProfile":
        return replace(self, references=self.references | references(it.history for it in stories))

    def with_usual(self, story: Outcome) -> "AppProfile":
        usual = {_place(story.plan.steps[:-1], it.who, it.name): it.usual for it in story.measured.moved}
        return replace(self, usual={**self.usual, **usual})

    def usual_for(self, done: Iterable[Step], who: str, name: str) -> tuple[Usual, ...]:
        return self.usual.get(_place(done, who, name), ())

    def suits(self, story: Story) -> bool:
        return story.needs is None or (story.flow.name, story.needs) in self.features

    def has_no_use_for(self, event_type: str, status: int | None) -> bool:
        """Whether this is how it answers events that it never accepts."""
        return event_type not in self.accepts and status is not None and any(status == it[2] for it in self.refuses)

    @property
    def settle(self) -> float:
        """How long the app has to put things right."""
        return max(self.settle_seconds, waits.DEADLINE_IN_LAGS * self.lag)

    @property
    def quiet(self) -> float:
        """How long work in the background may stay unseen."""
        return min(self.settle, waits.QUIET_IN_LAGS * self.lag + waits.LEAST_QUIET) if self.lag else 0.0

    @property
    def long_quiet(self) -> float:
        return min(self.settle, waits.LONG_QUIET + self.quiet)

    @property
    def hold(self) -> float:
        """Long enough for nine requests in ten to get as far as their first write or call."""
        usual = sorted(self.durations)[len(self.durations) * 9 // 10] if self.durations else waits.HOLD[0]
        return min(waits.HOLD[1], waits.HOLD[0] + 2 * usual)

    @property
    def back_off(self) -> float:
        """How long the app's SDK may sleep between retries. The shims shorten that to nothing."""
        return waits.SDK_BACK_OFF if re.search(r"(Go|Java|\.Net)Bindings", self.sdk) else 0.0

    @property
    def cut_hangs_sdk(self) -> bool:
        node = re.search(r"NodeBindings/(\d+)\.(\d+)", self.sdk)
        return bool(node and (int(node[1]), int(node[2])) < _NODE_SDK_THAT_SURVIVES_A_CUT)


def _place(done: Iterable[Step], who: str, name: str) -> Hashable:
    return *((step.who, step.action) for step in done), (who, name)
