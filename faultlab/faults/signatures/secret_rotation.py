"""True events carry two signatures, as for a day after the secret is rolled. The app's is the `nth`."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from faultlab.faults.controls import Move, TrialControls
from faultlab.faults.fault import Candidate, Fault, at_step, split
from faultlab.faults.points import Place, StoryPoints


@dataclass(frozen=True)
class SecretRotation(Fault):
    kind = "secret_rotation"
    axis = "authenticity"
    title = "A second signature, as while the secret is rolled,"
    fix = "Accept the event if any v1 signature matches. The SDK's verification does."
    per_point = False
    reaches_by = "events"

    @classmethod
    def sweep(cls, story: StoryPoints) -> Iterator[Candidate]:
        if story.can.facts and (step := story.first_payment) and not story.after(step.name):
            yield from (Candidate(cls(step.name, nth=nth), Place(nth)) for nth in (1, 2))

    def arm(self, trial: TrialControls) -> None:
        secrets = ["whsec_the_other_live_secret"]
        secrets.insert(self.nth - 1, trial.app.values["webhook_secret"])

        def sign_twice(moves: list[Move]) -> list[Move] | None:
            sends, rest = split(moves)
            if not sends:
                return None
            trial.strike(self, f"These events carry two signatures; the app's secret made number {self.nth}")
            return [*(replace(send, seal=lambda body: trial.sign(body, *secrets)) for send in sends), *rest]

        at_step(self, trial, sign_twice)
