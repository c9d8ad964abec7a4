"""Reads a mail as its recipient would, and finds the link that signs them in."""

import html
import re
from contextlib import suppress

from yarl import URL

_LINK = re.compile(r"""https?://[^\s<>"'\[\]]+""")
_NOT_A_WAY_IN = re.compile(r"unsubscribe|opt-?out|\.(png|jpe?g|gif|svg|webp|css|woff2?|dtd)$", re.IGNORECASE)
_LOCAL = ("127.0.0.1", "localhost")


def readable(body: str) -> str:
    # Only whole entities: to HTML, the `&copy` of a plain link's `&copy=1` is one too.
    return re.sub(r"&#?\w+;", lambda found: html.unescape(found[0]), body)


def choose_link(text: str) -> URL | None:
    """The path and query of the link with the longest token, those on this machine first.

    The host is left out, since an app may write its public address into its mail.
    """
    links = []
    for found in _LINK.findall(text):
        # As it is written, since a signature may cover its escapes.
        with suppress(ValueError):
            link = URL(found.rstrip(".,;:!)"), encoded=True)
            if link.host and link.raw_path_qs != "/" and not _NOT_A_WAY_IN.search(link.path):
                links.append(link)

    def fit(link: URL) -> tuple[bool, bool, int]:
        words = re.findall(r"[\w.~-]+", link.raw_path_qs)
        token = max((len(word) for word in words if re.search(r"\d|[a-z][A-Z]", word)), default=0)
        return token >= 16, link.host in _LOCAL, token

    return max(links, key=fit).with_fragment(None).relative() if links else None
