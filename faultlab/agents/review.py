"""`--review`: a person looks between two rounds."""

import sys

from faultlab.agents import prompts
from faultlab.agents.records import Round
from faultlab.masking import masker_here
from faultlab.report.words import printable


def ask(last: Round, diff: str) -> str | None:
    """A note for the agent, which may be empty, or None to stop here."""
    print(printable(masker_here()(f"\n{diff or 'The agent has changed nothing.'}\n\n{prompts.feedback(last)}\n")))
    print('Press Enter to send these findings, type a note to go with them, or type "stop": ', end="", flush=True)
    line = sys.stdin.readline()
    print()
    # With no input left, nobody has agreed to another round.
    return None if not line or line.strip().lower() == "stop" else line.strip()
