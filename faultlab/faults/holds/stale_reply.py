"""Stripe's reply waits while the story's next step happens, so it is out of date on arrival."""

from collections.abc import Iterator
from dataclasses import dataclass

from faultlab.faults.fault import Candidate
from faultlab.faults.holds.early_webhook import EarlyWebhook
from faultlab.faults.points import StoryPoints


@dataclass(frozen=True)
class StaleReply(EarlyWebhook):
    kind = "stale_reply"
    axis = "reconciliation"
    title = "A slow reply to {on}, overtaken by the next change,"
    fix = "Fetching is not enough. Take a lock per object before the fetch, and hold it until you have written."
    next_step = True

    @classmethod
    def sweep(cls, story: StoryPoints) -> Iterator[Candidate]:
        # The step's last such call comes first: no later one can put right what it spoils.
        for call, place in reversed(list(story.calls())):
            if following := story.overtaker(call.step):
                yield Candidate(cls(call.step, call.route, call.nth), place.like(following.action))
