"""Plays a user's own stories against their app, with their own rules."""

import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from faultlab import manifest as manifests
from faultlab import masking
from faultlab.engine import Checked, Session, check_story
from faultlab.engine.plan import Plan
from faultlab.errors import UsageError
from faultlab.faults import FAULTS
from faultlab.manifest.advice import did_you_mean
from faultlab.report import words
from faultlab.stories import Step
from faultlab.stories.own import steps_from
from faultlab.testing.background import Background
from graders.history import Observed, entries
from graders.rules.own import rule_of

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

    _session: Session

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
        self._session = await Session(manifest).open(self._background.cleanup)
        if await self._session.build():
            return ""
        failure, unknown = self._session.why_not_built
        if failure:
            return f"The build failed. {failure.message} {failure.advice}\n{self._mask(failure.output)}"
        return f"Unknown: {' '.join(unknown)}"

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
        manifest = self._session.manifest
        named: dict[str, Rule] = {}
        for number, rule in enumerate(rules, 1):
            name = getattr(rule, "__name__", "")
            is_free = name.isidentifier() and name not in named and name not in manifest.rules
            named[name if is_free else f"number {number}"] = rule
        points = [(fault.kind, fault.step, fault.on) for fault in wanted]
        checked = self._background.run(check_story(self._session, Plan(_steps(manifest, story)), points, named))
        if problem := self._mask(_problem(checked)):
            raise AssertionError(problem)
        seen = [it for it in entries(checked.outcomes[0].history, Observed) if it.who == "a"][-1:]
        return Result(len(checked.outcomes), _facts(seen[0]) if seen else {}, seen[0].truth if seen else {})

    def close(self) -> None:
        self._background.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _steps(manifest: manifests.Manifest, story: tuple[str, ...]) -> tuple[Step, ...]:
    if not story:
        raise ValueError('The story has no steps. Give some, as in check("buy", "pay").')
    return steps_from(manifest, manifest.stories.get(story[0], story) if len(story) == 1 else story)


def _facts(seen: Observed) -> dict[str, Any]:
    return {it.fact: it.actual for it in seen.readings if not rule_of(it.fact)}


def _problem(checked: Checked) -> str:
    if not checked.problem:
        return f"{Fault(*checked.unfired)} has no point in this story at which it fires." if checked.unfired else ""
    headline, outcome, timeline = checked.problem
    lines = [f"  {words.timeline_line(line)}" for line in timeline]
    for seen in list(entries(outcome.history, Observed))[-1:]:
        lines.append(f"Facts: {_facts(seen)}\nTruth: {dict(seen.truth)}")
    return "\n".join([headline, *lines])
