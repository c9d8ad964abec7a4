"""Stories that users write, in the manifest or in Python."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Annotated

from pydantic import Field

from faultlab.errors import UsageError
from faultlab.manifest import Manifest
from faultlab.manifest.advice import did_you_mean
from faultlab.stories import STORIES
from faultlab.stories.flows import FLOWS
from faultlab.stories.story import Step, Story, flow_of, steps

MAY_BE_REFUSED = "?"
"""Ends the name of a step that the app may rightly turn down, as in "spend?"."""
MOST_STEPS = 40


@dataclass(frozen=True, kw_only=True)
class OwnStep(Step):
    """A step of one of the manifest's stories. It names that, so that a stored plan needs no manifest."""

    story: str


StoredStep = Annotated[OwnStep | Step, Field(union_mode="left_to_right")]


def story_of(taken: Sequence[Step]) -> Story | None:
    name = next((step.story for step in taken if isinstance(step, OwnStep)), None)
    return Story(name, tuple(taken), hard=True) if name else None


def stories_of(manifest: Manifest) -> dict[str, Story]:
    """Raises UsageError."""
    stories = {}
    for name, words in manifest.stories.items():
        try:
            if len(words) > MOST_STEPS:
                raise ValueError(f"A story may have at most {MOST_STEPS} steps. Split it.")
            _check_flow(manifest, told := steps_from(manifest, words))
        except ValueError as error:
            raise UsageError(f"{manifest.path}: stories.{name}: {error}") from None
        stories[name] = Story(name, tuple(OwnStep(**vars(step), story=name) for step in told), hard=True)
    return stories


def steps_from(manifest: Manifest, words: Sequence[str]) -> tuple[Step, ...]:
    """Steps from words such as `pay:declined`, `b.buy` and the manifest's own `spend`. Raises ValueError."""
    own = {name + ending for name in manifest.own_steps for ending in ("", MAY_BE_REFUSED)}
    built_in = {step.action for it in STORIES.values() for step in it.steps}
    for word, step in zip(words, steps(*words), strict=True):
        if step.action not in own | built_in or step.who not in ("a", "b"):
            advice = did_you_mean(step.action, {*built_in, *manifest.own_steps})
            raise ValueError(f"There is no step {word!r}. {advice if step.who in 'ab' else 'Customers are a and b.'}")
    told = [replace(it, do="own", how=it.do) if it.action in own else it for it in steps(*words)]
    # A customer who never signed up has no facts to read, so the check would be empty.
    people = {step.who for step in told if flow_of((step,)).has_customers}
    missing = people - {step.who for step in told if step.kind.signs_up}
    return *steps(*("signup" if who == "a" else "b.signup" for who in sorted(missing))), *told


def _check_flow(manifest: Manifest, told: tuple[Step, ...]) -> None:
    if not flow_of(told).applies(manifest):
        ways = [name for name, it in FLOWS.items() if it.applies(manifest)]
        mend = f"Put {' or '.join(ways)} in it." if ways else "Add a buy or subscribe step under [steps]."
        raise ValueError(f"It has no way to pay that this manifest has. {mend}")
