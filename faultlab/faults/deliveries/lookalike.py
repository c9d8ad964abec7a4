"""Another site on the same Stripe account sells to the same person, with colliding ids.

Harsh: on an account that serves one app, this cannot happen.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from faultlab.faults.controls import Unpaid
from faultlab.faults.deliveries.foreign_event import ForeignEvent, buy_elsewhere
from faultlab.faults.fault import Candidate
from faultlab.faults.points import StoryPoints
from faultlab.twin.core import Twin


@dataclass(frozen=True)
class Lookalike(ForeignEvent):
    kind = "lookalike"
    title = "Another site's purchase with the same e-mail address and metadata"
    fix = "Check the stored session or intent id, and the price. An address or a metadata id is not proof."

    @classmethod
    def sweep(cls, story: StoryPoints) -> Iterator[Candidate]:
        return (replace(candidate, harsh=True) for candidate in super().sweep(story))

    def purchase(self, twin: Twin, unpaid: Unpaid, email: str) -> None:
        ours = twin.get(unpaid.id) or {}
        ids = {key: ours[key] for key in ("metadata", "client_reference_id") if ours.get(key)}
        buy_elsewhere(twin, ours, unpaid.email, **ids)
