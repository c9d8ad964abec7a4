"""True events carry two signatures, as for a day after the secret is rolled. The app's is the `nth`."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from faultlab.faults.fault import Candidate, Fault, at_step, split
from faultlab.faults.stage import Move, Stage
from faultlab.faults.survey import Place, Survey
from webhook_replayer.signing import sign


@dataclass(frozen=True)
class SecretRotation(Fault):
    kind = "secret_rotation"
    axis = "authenticity"
    title = "A second signature, as while the secret is rolled,"
    fix = "Accept the event if any v1 signature matches. The SDK's verification does."
    per_point = False
    reaches_by = "events"

    @classmethod
    def sweep(cls, survey: Survey) -> Iterator[Candidate]:
        if survey.can.facts and "pay" in survey.bursts and not survey.after("pay"):
            yield from (Candidate(cls("pay", nth=nth), Place(nth)) for nth in (1, 2))

    def arm(self, stage: Stage) -> None:
        secrets = ["whsec_the_other_live_secret"]
        secrets.insert(self.nth - 1, stage.app.values["webhook_secret"])

        def sign_twice(moves: list[Move]) -> list[Move] | None:
            sends, rest = split(moves)
            if not sends:
                return None
            stage.strike(self, f"These events carry two signatures; the app's secret made number {self.nth}")
            return [*(replace(send, seal=lambda body: sign(body, *secrets)) for send in sends), *rest]

        at_step(self, stage, sign_twice)
