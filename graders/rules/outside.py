"""An app that was refused a service which it needs cannot be blamed for what follows."""

from collections.abc import Iterator

from graders.history import CalledOut, History, entries
from graders.rules import completion, facts, job_ends, progress
from graders.verdict import Breach, Doubt, Remark


def grade(history: History) -> Iterator[Remark]:
    refused = [it for it in entries(history, CalledOut) if it.ending == "refused" and not it.dispensable]
    remarks = (remark for rule in (facts, job_ends, progress, completion) if refused for remark in rule.grade(history))
    failed = {it.step for it in remarks if isinstance(it, Breach)}
    yield from (Doubt(unanswered(it)) for it in refused if it.step in failed)


def unanswered(call: CalledOut) -> str:
    host = call.route.partition(" ")[2].partition("/")[0]
    return f'The app calls {host}, and nothing stands in for it. Add [outside."{host}"], as the notes show.'
