"""What the agent is told: the task, where it works, and what was found in its last round."""

from faultlab.agents.records import Found, Round
from faultlab.benchmark.results import mended
from faultlab.engine.results import Finding
from faultlab.report import words

_MOST_FINDINGS = 12
_MOST_TEXT = 3000
_WORKPLACE = """\
## Where you work

The codebase is in the current folder, and this task is in `TASK.md`. Work on your own until it is done, since nobody
will answer questions. The dependencies are installed. pip and npm reach their registries, and there is no other
network. Name any package that you add in `requirements.txt` or `package.json`: a fresh copy of your files is built.

Your shell has the app's variables, `PORT`, and those that the tests get. Stripe's Python and Node SDKs already call the
test account at `$STRIPE_API_BASE`. `curl -X POST $CONTROL_URL/restart` starts your app, or starts it again, and then
`python -m pytest blackbox` runs your tests on it.
"""


def prompt(task: str, last: Round | None, note: str) -> str:
    """Each round is a new session, so it is told everything."""
    parts = [task.strip(), _WORKPLACE.strip()]
    if last is not None:
        parts += ["## What was found", "Your work so far is in the folder. It was tested, with the results below."]
        parts += ["Mend the causes: the next test may use other amounts, ids and customers.", feedback(last)]
    return "\n\n".join([*parts, *([f"## From the reviewer\n\n{note}"] if note else [])]) + "\n"


def feedback(last: Round) -> str:
    """Empty if nothing is wrong. Checks are only named, since their values stay the same in every round."""
    parts = [f"### The app does not work\n\n{last.failure}"] if last.failure else []
    if last.limits and (last.failure or last.findings or last.unknown):
        parts.append("### Limits\n\n" + "\n".join(f"- {it}" for it in last.limits))
    if unmet := [f"- {it.name.replace('_', ' ')}" for it in last.checks if it.status == "fail" and not it.repair]:
        parts.append("### Requirements that are not met\n\n" + "\n".join(unmet))
    # Their names would say what to look for, and finding that out is the task.
    if left := sum(not it for it in mended(last.checks).values()):
        parts.append(f"### Still to be mended\n\n{words.plural(left, 'fault')} in the code or the data.")
    parts += [f"### {it.title}\n\n{it.text}" for it in last.findings[:_MOST_FINDINGS]]
    if more := last.findings[_MOST_FINDINGS:]:
        parts.append("### More findings\n\n" + "\n".join(f"- {it.title}" for it in more))
    if last.unknown:
        parts.append("### Not judged, so not passed\n\n" + "\n".join(f"- {it}" for it in last.unknown[:_MOST_FINDINGS]))
    return "\n\n".join(words.clip(part, _MOST_TEXT) for part in parts)


def found(finding: Finding) -> Found:
    lines = [f"{name}: {value}" for name, value in words.particulars(finding).items()]
    lines += ["What happened:", *(f"    {words.timeline_line(line)}" for line in finding.timeline)]
    return Found(id=finding.id, axis=finding.axis, title=finding.title, text="\n".join(lines))
