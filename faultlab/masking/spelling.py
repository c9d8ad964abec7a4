"""The ways in which a program may write a value down."""

import html
import json
from urllib.parse import quote, quote_plus, unquote


def spellings(secret: str) -> list[str]:
    plain = dict.fromkeys([secret, unquote(secret), secret.replace("\\n", "\n"), " ".join(secret.split())])
    found = list(plain)
    for text in plain:
        raw = text.encode(errors="replace")
        quoted = [*_quoted(text), repr(raw)[2:-1], json.dumps(text)[1:-1].replace("/", "\\/")]
        # A log line often holds the repr of some JSON.
        found += [*quoted, *(twice for once in quoted for twice in _quoted(once))]
        found += [quote(raw), quote(raw, ""), quote(raw, "!*'()"), quote_plus(raw), html.escape(text)]
    # As the manifest has it.
    return list(dict.fromkeys([*found, secret.replace("{", "{{").replace("}", "}}")]))


def _quoted(text: str) -> list[str]:
    among_quotes = repr(f'"{text}')[2:-1]
    return [json.dumps(text)[1:-1], json.dumps(text, ensure_ascii=False)[1:-1], repr(text)[1:-1], among_quotes]
