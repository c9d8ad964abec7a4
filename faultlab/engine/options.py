"""What a run is asked to do, and which stories and faults that selects."""

import os
from dataclasses import dataclass, field

from faultlab.engine.actions.purchases import mirrors
from faultlab.engine.facts import facts_for
from faultlab.errors import UsageError
from faultlab.faults import FAULTS
from faultlab.faults.fault import Fault
from faultlab.manifest import Manifest
from faultlab.manifest.advice import did_you_mean
from faultlab.stories import STORIES, Flow, Story
from faultlab.twin import versions
from graders.scoring import AXES


def default_jobs() -> int:
    """Two for each core, since trials also wait. Past four, faultlab's own process is the limit."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(4, 2 * cores)


@dataclass(frozen=True)
class Options:
    only: tuple[str, ...] = ()
    search: float = 0
    seed: int = 0
    jobs: int = field(default_factory=default_jobs)
    harsh: bool = False
    toxiproxy: str | None = None
    scheduler: str | None = None
    first: str | None = None
    """A fault whose share of the sweep runs before the rest."""
    until_first: bool = False
    """Stop at the first confirmed finding. The scores then cover only what was tried."""
    sample: bool = False
    """Sweep each fault at its best point alone."""
    refund_parts: int | None = None
    """A partial refund is one such part of the payment, if not the usual one."""


class Selection:
    """Names of one sort add up, and a story with a fault or an axis narrows both. Raises UsageError."""

    def __init__(self, manifest: Manifest, only: tuple[str, ...] = ()) -> None:
        self._skip = _checked(manifest.checks.skip, [*STORIES, *FAULTS], f"{manifest.path}: checks.skip")
        chosen = _checked(only, [*AXES, *STORIES, *FAULTS], "--only")
        self._stories, self._rest = chosen & STORIES.keys(), chosen - STORIES.keys()
        self.flows = _flows(manifest)
        self.skipped = sorted(self._skip)
        pinned = manifest.webhook and manifest.webhook.api_version
        if pinned and not versions.is_known(pinned):
            raise UsageError(
                f"{manifest.path}: webhook.api_version: the twin does not know {pinned}. "
                f"It knows Stripe's versions from 2020-08-27 to {versions.NEWEST}."
            )

    @property
    def plain(self) -> list[Story]:
        """Each flow's plainest story. Together they are the build check, whatever else is selected."""
        return [next(story for story in STORIES.values() if story.flow == flow) for flow in self.flows]

    @property
    def stories(self) -> list[Story]:
        wanted = (story for story in STORIES.values() if not self._stories or story.name in self._stories)
        return [story for story in wanted if story.flow in self.flows and story.name not in self._skip]

    def scores(self, story: Story) -> bool:
        """Whether the story is run for its own sake, and not only to find points for faults."""
        return not self._rest or story.axis in self._rest or story.name in self._stories

    @property
    def faults(self) -> list[type[Fault]]:
        wanted = (it for it in FAULTS.values() if not self._rest or self._rest & {it.kind, it.axis})
        return [fault for fault in wanted if fault.kind not in self._skip]

    @property
    def names_faults(self) -> bool:
        return bool(self._rest)

    def allows(self, kind: str) -> bool:
        return kind not in self._skip


def _checked(names: tuple[str, ...], known: list[str], where: str) -> set[str]:
    spelled = {name.replace("-", "_") for name in names}
    for name in sorted(spelled - set(known)):
        raise UsageError(f"{where}: there is nothing named {name!r}. {did_you_mean(name, known)}")
    return spelled


def _flows(manifest: Manifest) -> list[Flow]:
    flows: list[Flow] = [flow for flow in ("buy", "subscribe") if flow in manifest.steps]
    hears = manifest.webhook or manifest.app.reconcile or manifest.app.worker
    if mirrors(manifest) and hears and (manifest.job is None or facts_for(manifest, job=False)):
        recurring = {bool(price.interval) for price in manifest.prices.values() if price.amount}
        flows = [flow for flow in ("buy", "subscribe") if (flow == "subscribe") in recurring]
    if manifest.job is not None:
        flows.append("job")
    if not flows:
        raise UsageError(
            f"{manifest.path}: there is nothing to test. Add a buy or subscribe step under [steps], "
            "or [webhook] and [prices] for an app that only mirrors Stripe, or a [job]."
        )
    return flows
