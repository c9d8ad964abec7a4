"""Finds two things that a driver demands of a server and never tells it: the password, and the replica set's name."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from itertools import islice
from pathlib import Path
from urllib.parse import unquote, unquote_plus

from faultlab.app.sandbox.sandbox import Sandbox

USUAL_SET_NAME = "rs0"

_MOST_FILES = 3000
_MOST_BYTES = 256 * 1024
_LONGEST_LINE = 1000
_NOT_THE_APP = {"node_modules", "__pycache__", "vendor", "site-packages", "target"}
_TEXT_FILE = re.compile(r"\.(env|py|[cm]?[jt]s|rb|php|go|java|kt|cs|rs|sh|json|toml|ya?ml|ini|cfg|conf|properties)$")
_TELLING = re.compile(r"mongo|replica|pass|pwd|secret", re.IGNORECASE)
_COMMENT = re.compile(r"\s*(#|//)")
_SET_NAME = re.compile(
    r"""[?&;]replicaSet=([\w.-]+)
      | replica[_-]?set\w*["']?\s*(?:=>|[=:,])\s*["']([\w.-]+)["']
      | ^[\w\s.-]*replica[_-]?set(?:[_-]?name)?(?:=|:\s+)([\w-]+)\s*$""",
    re.IGNORECASE | re.VERBOSE,
)
_IN_URL = re.compile(r"mongodb://[^:/@\s]+:([^@\s]+)@")
_VALUES = [re.compile(it) for it in (r'"([^"]+)"', r"'([^']+)'", r"`([^`]+)`", r"[=:]\s*(\S.*)", r"[=:]-?\s*([^\s}]+)")]


class AppSettings:
    """Reads the app's variables, `.env` files and source, likeliest first. It blocks, so use it in a thread."""

    def __init__(self, sandbox: Sandbox) -> None:
        self._sandbox = sandbox

    @cached_property
    def set_name(self) -> str:
        lines = [it for it in self._lines if not _COMMENT.match(it)]
        # Beside the URL for this machine, there is often one for production.
        lines.sort(key=lambda it: "mongodb" in it and not re.search(r"localhost|127\.0\.0\.1|\{\w+_(url|host)\}", it))
        found = next(filter(None, map(_SET_NAME.search, lines)), None)
        return next(filter(None, found.groups())) if found else USUAL_SET_NAME

    @cached_property
    def passwords(self) -> list[str]:
        """Texts that may be the password."""
        in_urls = [it for line in self._lines for it in _IN_URL.findall(line)]
        decoded = [decode(it) for it in in_urls for decode in (unquote, unquote_plus)]
        others = [it.strip() for line in self._lines for pattern in _VALUES for it in pattern.findall(line)]
        return list(dict.fromkeys([*decoded, *others]))

    @cached_property
    def _lines(self) -> list[str]:
        app = self._sandbox.manifest.app
        variables = [*app.env.items(), *(it for it in self._sandbox.inherited.items() if it[0] not in app.env)]
        lines = [f"{name}={value}" for name, value in variables]
        lines += filter(None, (app.start, app.setup, *app.worker))
        for file in islice(self._files(), _MOST_FILES):
            with suppress(OSError), file.open("rb") as opened:
                if _TELLING.search(text := opened.read(_MOST_BYTES).decode(errors="replace")):
                    lines += filter(_TELLING.search, text.splitlines())
        return [it for it in lines if len(it) <= _LONGEST_LINE and _TELLING.search(it)]

    def _files(self) -> Iterator[Path]:
        # A confined app must learn nothing about files that it cannot see.
        is_confined = self._sandbox.confinement is not None
        folder = self._sandbox.manifest.folder
        above = [] if is_confined else [it / ".env" for it in folder.parents]
        for file in (folder / ".env.local", folder / ".env", *above, *_text_files(folder)):
            if os.path.isfile(file) and not (is_confined and file.is_symlink()):
                yield file


def _text_files(folder: Path) -> Iterator[Path]:
    for parent, folders, files in islice(os.walk(folder), _MOST_FILES):
        own = (it for it in folders if it not in _NOT_THE_APP and not it.startswith("."))
        folders[:] = sorted(it for it in own if not os.path.exists(Path(parent, it, "pyvenv.cfg")))
        yield from (Path(parent, it) for it in sorted(files) if it.startswith(".env") or _TEXT_FILE.search(it))
