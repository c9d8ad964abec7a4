"""A forgery with no signature header."""

from dataclasses import dataclass
from typing import Any

from faultlab.faults.controls import TrialControls
from faultlab.faults.signatures.forgery import Forgery


@dataclass(frozen=True)
class NoSignature(Forgery):
    kind = "no_signature"
    title = "A forged event with no signature"

    def seal(self, trial: TrialControls, payload: dict[str, Any], body: bytes) -> str | None:
        return None
