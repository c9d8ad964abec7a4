"""Names a family of keys in a way that is the same for every customer and every run."""

import re

from faultlab.app.services.redis.resp import text

_PARTS = re.compile(r"([:/|#{}=\x00-\x20]+)")
_WORD = r"(?![a-z]{0,2}[a-f]{8})(?:[A-Z]?[a-z]{1,20}(?:[A-Z][a-z]{2,20}){0,4}(?:Id|ID)?|[A-Z]{1,12}|v\d)"
_WORDS = re.compile(rf"[_.-]*(?:{_WORD}(?:[_.-]+|\Z))*")
_LONGEST = 48


def family(key: bytes) -> str:
    """`user:41:cart` is `user:*:cart`, and `seen_evt_1Nq…` is `seen_evt_*`."""
    name = ""
    for place, part in enumerate(_PARTS.split(text(key[:400]))):
        if place % 2:
            name += re.sub(r"[\x00-\x20]+", " ", part)
        elif _WORDS.fullmatch(part):
            name += part
        elif not name and (start := re.match(r"(?:(?![a-f]{8})[a-z]{2,20}[_.-])+", part)):
            # Only here, since a random token may begin like a word by chance.
            name += start[0] + "*"
        else:
            name += "*"
    # A token may hold separators of its own.
    return re.sub(r"\*(?:[:|# ]+\*)*(?:[/=].*)?", "*", name)[:_LONGEST].strip() or "*"
