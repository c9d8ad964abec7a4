"""Whether a failure that has been repeated on a fresh app is a finding."""

from collections.abc import Sequence

from graders.grading import grade
from graders.history import History, Waited, entries, fired, hit, went_through
from graders.rules.deadline import healed


def doubt(repeats: Sequence[History], backdated: History | None) -> str | None:
    """Why it is none."""
    verdicts = list(map(grade, repeats))
    struck = any(map(fired, repeats))
    if backdated and grade(backdated).status == "pass" and went_through(backdated) and bool(hit(backdated)) == struck:
        why = next((it.shortfall for history in repeats for it in entries(history, Waited) if it.shortfall), "")
        return f"It passes when the story is played in the past, so the app goes by the date. {why}".rstrip()
    unknown = [why for verdict in verdicts for why in verdict.unknown]
    if any(verdict.status == "fail" for verdict in verdicts) and not any(map(healed, repeats)):
        return None
    if unknown:
        return unknown[0]
    return (
        f"It failed once, and in none of {len(repeats)} repeats on a fresh app. The cause may be a "
        "rare race, state left by an earlier trial, or a machine too busy for settle_seconds."
    )
