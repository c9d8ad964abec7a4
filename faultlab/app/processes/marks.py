"""Where the app's own code is running, as the shims note it.

A process that starts while the file `marks` exists adds a line of JSON for each mark: a kind, a text and a stack.
With the file `watched` instead, Python adds one only on entering a function that the file's first line names.
"""

import json
import os
import re
from collections.abc import Callable, Iterator, Set
from contextlib import suppress
from dataclasses import dataclass
from itertools import starmap
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

# How source maps name a file of the project.
_BUNDLED = re.compile(r"^.*?(webpack://[^/]*/|turbopack:///(\[project\]/)?|webpack-internal:///(\([\w-]+\)/)?)")
_BUILT = re.compile(r"(^|/)\.(next|nuxt|output|svelte-kit)/")


@dataclass(frozen=True)
class Frame:
    file: str
    """Relative to the manifest."""
    line: int
    name: str

    @property
    def function(self) -> tuple[str, str]:
        return self.file, self.name


def is_sparse(file: str) -> bool:
    """Whether its code is seen only as it uses Stripe's SDK, so that a write or a mail has no place in it."""
    return file.endswith((".php", ".phtml", ".inc"))


Stack = tuple[Frame, ...]
"""The app's own frames, innermost first."""


class Mark(NamedTuple):
    kind: str
    """`line`, `send` (to a database or another server) or `stripe`."""
    text: str
    """The start of what is sent."""
    stack: Stack


class Marks:
    def __init__(self, private_folder: Path, project: Path, seen_as: Callable[[], Path]) -> None:
        """`seen_as` gives where the app's processes find the project."""
        self._folder, self._project, self._seen_as = private_folder, project, seen_as
        self.is_on = False
        """Whether all of the app's code is traced."""
        self.watched: Set[tuple[str, str]] = frozenset()
        """From the next `turn`, the Python functions whose calls are marked while tracing is off. By file and name."""
        self._descriptor: int | None = None
        self._unread = b""
        self._files: dict[str, str | None] = {}

    def turn(self, *, on: bool) -> None:
        """For processes that start from now on."""
        self.close()
        # Made anew, since the app can write here and may have left a link.
        for name in ("marks", "watched"):
            (self._folder / name).unlink(missing_ok=True)
        if on or self.watched:
            file = self._folder / ("marks" if on else "watched")
            self._descriptor, self.is_on = os.open(file, os.O_RDWR | os.O_CREAT | os.O_EXCL, 0o666), on
            os.write(self._descriptor, b"" if on else json.dumps(sorted(self.watched)).encode() + b"\n")

    def close(self) -> None:
        if self._descriptor is not None:
            os.close(self._descriptor)
        self._descriptor, self._unread, self.is_on = None, b"", False

    def take(self) -> list[Mark]:
        """Those made since the last call."""
        return list(self._new())

    def _new(self) -> Iterator[Mark]:
        while self._descriptor is not None and (chunk := os.read(self._descriptor, 1 << 20)):
            *lines, self._unread = (self._unread + chunk).split(b"\n")
            for line in lines:
                with suppress(ValueError, TypeError):
                    kind, text, frames = json.loads(line)
                    if stack := tuple(filter(None, starmap(self._frame, frames))):
                        yield Mark(str(kind), str(text), stack)

    def _frame(self, file: str, line: int, name: str) -> Frame | None:
        relative = self._relative(str(file))
        return Frame(relative, int(line), str(name)) if relative else None

    def _relative(self, name: str) -> str | None:
        """None for what is not the project's source."""
        if name not in self._files:
            path = Path(unquote(_BUNDLED.sub("", name).removeprefix("file://")))
            root = next(
                (it for it in (self._seen_as(), self._seen_as().resolve()) if path.is_relative_to(it)), self._project
            )
            relative = os.path.relpath(root / path, root)
            is_source = not _BUILT.search(relative) and os.path.isfile(self._project / relative)
            self._files[name] = relative if is_source else None
        return self._files[name]
