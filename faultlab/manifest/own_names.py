"""Mistakes in the names that users make up: of steps, truth values and facts, and where those are used."""

import re
from collections.abc import Iterator

from faultlab.manifest.advice import did_you_mean
from faultlab.manifest.expect import TRUTH_NAMES, names_of
from faultlab.manifest.models import STEP_NAMES, Manifest


def mistakes(manifest: Manifest) -> Iterator[tuple[str, str]]:
    words = {word.rpartition(".")[2].rstrip("?") for story in manifest.stories.values() for word in story}
    for name in manifest.own_steps:
        if name not in words:
            advice = did_you_mean(name, {*STEP_NAMES, *(words - {"pay", *manifest.steps})})
            yield f"steps.{name}", f"unknown step. {advice} A step of your own must be in a story under [stories]."
        elif not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]*", name):
            yield f"steps.{name}", "is not a name. Use letters, digits and _."
    counted = (f"steps.{name}" for name in manifest.steps if name == "use" or name in manifest.own_steps)
    truth = [*TRUTH_NAMES, *manifest.truth, *counted]
    for name, fact in manifest.facts.items():
        if name.startswith("rules."):
            yield f"facts.{name}", "is how reports name a rule. Choose another name."
        if fact.expect is not None:
            yield from _unknown(f"facts.{name}.expect", fact.expect, truth)
    facts = [*manifest.facts, *(f"facts.{name}" for name in manifest.facts)]
    for name, rule in manifest.rules.items():
        yield from _unknown(f"rules.{name}", rule, truth + facts)


def _unknown(key: str, expression: str, known: list[str]) -> Iterator[tuple[str, str]]:
    for name in (it for it in names_of(expression) if it not in known):
        if name.removeprefix("steps.") in STEP_NAMES and name.startswith("steps.") and name != "steps.use":
            yield key, f"{name} is not counted: only use and your own steps are. Name what it leaves, as in orders."
        elif f"steps.{name}" in known:
            yield key, f"unknown name {name}. For how often that step succeeded, write steps.{name}."
        else:
            quotes = "" if "." in name else f" Text needs its own quotes: '{name}'."
            yield key, f"unknown name {name}. {did_you_mean(name, known)}{quotes}"
