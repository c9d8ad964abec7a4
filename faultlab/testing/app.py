"""Plays a user's own stories against their app, with their own rules."""

import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from faultlab import manifest as manifests
from faultlab import masking
from faultlab.engine import baseline, timeline
from faultlab.engine.describing import title
from faultlab.engine.lab import Lab
from faultlab.engine.options import Selection
from faultlab.engine.plan import Plan
from faultlab.engine.pool import Pool
from faultlab.engine.sweep import Sweep
from faultlab.engine.trial import Outcome
from faultlab.errors import UsageError
from faultlab.faults import FAULTS
from faultlab.faults.browser.no_return import NoReturn
from faultlab.manifest.advice import did_you_mean
from faultlab.report import words
from faultlab.stories import STORIES, Step, steps
from faultlab.testing.background import Background
from graders.history import Observed, entries

Rule = Callable[[Mapping[str, Any], Mapping[str, Any]], bool]
"""Given one customer's facts and Stripe's truth, says whether they fit. It must come true after each step."""


@dataclass(frozen=True)
class Fault:
    """A fault by its name. It is tried at each point in the story that `step` and `on` leave open."""

    kind: str
    step: str | None = None
    on: str | None = None
    """An event type, a route such as "POST /v1/refunds", or a table."""


@dataclass(frozen=True)
class Result:
    trials: int
    facts: Mapping[str, Any]
    """The first customer's, at the end of the story with no fault."""
    truth: Mapping[str, Any]


class App:
    """Builds and starts the app of a manifest, and keeps it warm between checks."""

    _pool: Pool
    _lab: Lab

    def __init__(self, path: str | os.PathLike[str] = ".", *, env: Mapping[str, str] | None = None) -> None:
        # pytest would print this frame's arguments, and `env` may hold secrets.
        __tracebackhide__ = True
        self._background = Background()
        try:
            manifest, self._mask = masking.load(Path(path), env or {})
            with self._mask.errors():
                problem = self._mask(self._background.run(self._open(manifest)))
            if problem:
                raise AssertionError(problem)
        except BaseException as error:
            self.close()
            if isinstance(error, UsageError):
                raise ValueError(str(error)) from None
            raise

    async def _open(self, manifest: manifests.Manifest) -> str:
        """Says why the build did not pass."""
        plain = Selection(manifest).plain
        self._pool = Pool(self._background.cleanup, manifest, None, lambda _: None)
        self._lab = await self._pool.open_lab()
        build = await baseline.build(self._pool, self._lab, plain)
        if failure := build.failure:
            return f"The build failed. {failure.message} {failure.advice}\n{self._mask(failure.output)}"
        return "" if build.passed else "Unknown: " + " ".join(it.why for it in build.unknown)

    def check(self, *story: str, faults: Iterable[str | Fault] = (), rules: Iterable[Rule] = ()) -> Result:
        """Play the story with no fault, then with each fault alone at each of its points.

        Raises AssertionError if a rule breaks, and also if the story or a fault does not apply or cannot
        be judged: a check that checked nothing is no pass.
        """
        __tracebackhide__ = True
        wanted = [Fault(fault) if isinstance(fault, str) else fault for fault in faults]
        for fault in wanted:
            if fault.kind not in FAULTS:
                raise ValueError(f"There is no fault {fault.kind!r}. {did_you_mean(fault.kind, FAULTS)}")
        named: dict[str, Rule] = {}
        for number, rule in enumerate(rules, 1):
            name = getattr(rule, "__name__", "")
            named[f"the rule {name if name.isidentifier() and f'the rule {name}' not in named else number}"] = rule
        problem, result = self._background.run(self._check(Plan(_steps(story)), wanted, named))
        if problem := self._mask(problem):
            raise AssertionError(problem)
        return result

    async def _check(self, plan: Plan, faults: list[Fault], rules: Mapping[str, Rule]) -> tuple[str, Result]:
        pool = self._pool
        pool.habits.rules = rules
        outcomes = [story := await pool.run(plan, "learn")]
        pool.habits.references |= story.references
        problem = _problem(story) or ("" if story.applies else _told("The story does not apply to this app", story))
        for fault in faults:
            tried = [] if problem else await self._try(story, fault)
            outcomes += tried
            problem = problem or next(filter(None, map(_problem, tried)), "")
            if not problem and not any(0 in outcome.hit for outcome in tried):
                problem = f"{fault} has no point in this story at which it fires."
        await pool.review()
        seen = [it for it in entries(story.history, Observed) if it.who == "a"][-1:]
        facts = {it.fact: it.actual for last in seen for it in last.readings if it.fact not in rules}
        result = Result(len(outcomes), facts, seen[0].truth if seen else {})
        return problem or next(filter(None, map(_problem, outcomes)), ""), result

    async def _try(self, story: Outcome, fault: Fault) -> list[Outcome]:
        sweep = Sweep(baseline.abilities(self._lab), harsh=True)
        survey = sweep.survey(story)
        # The return page hides webhook bugs, so it is also left out, unless that alone breaks the app.
        if survey.visits() and not (await self._pool.run(story.plan.having(NoReturn()), "sweep")).failed:
            sweep.without_return.add(story.plan.steps)
        outcomes = []
        for candidate in FAULTS[fault.kind].sweep(survey):
            if fault.step in (None, candidate.fault.step) and fault.on in (None, candidate.fault.on):
                for entry in sweep.plans_for(candidate, survey):
                    outcomes.append(await self._pool.run(entry.plan, "sweep"))
                    if outcomes[-1].failed:
                        return outcomes
        return outcomes

    def close(self) -> None:
        self._background.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _steps(story: tuple[str, ...]) -> tuple[Step, ...]:
    known = {step.action for it in STORIES.values() for step in it.steps}
    told = steps(*story)
    for step in told:
        if step.action not in known or step.who not in ("a", "b"):
            raise ValueError(f"There is no step {step.name!r}. {did_you_mean(step.action, known)}")
    if not told:
        raise ValueError('The story has no steps. Give some, as in check("buy", "pay").')
    # A customer who never signed up has no facts to read, so the check would be empty.
    missing = {step.who for step in told if step.do != "job"} - {step.who for step in told if step.do == "signup"}
    return steps(*(f"{'' if who == 'a' else 'b.'}signup" for who in sorted(missing)), *story)


def _problem(outcome: Outcome) -> str:
    if outcome.failed:
        return _told(title(outcome), outcome)
    return _told(f"Unknown: {' '.join(outcome.verdict.unknown)}", outcome) if outcome.verdict.unknown else ""


def _told(headline: str, outcome: Outcome) -> str:
    lines = [f"  {words.timeline_line(line)}" for line in timeline.tell(outcome.history, outcome.plan)]
    for seen in list(entries(outcome.history, Observed))[-1:]:
        lines.append(f"Facts: { {it.fact: it.actual for it in seen.readings} }\nTruth: {dict(seen.truth)}")
    return "\n".join([headline, *lines])
