"""The project's own files, as text. No .env file is ever opened, so no secret in one can be copied."""

import json
import os
import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

from faultlab.errors import UsageError

MAX_FILE_BYTES = 300_000
MAX_LINE = 5000
MAX_FILES = 10_000

SCRIPTS = (".js", ".ts", ".mjs", ".cjs", ".mts", ".cts", ".jsx", ".tsx")
_SUFFIXES = (".py", ".sql", ".prisma", *SCRIPTS)
_NEVER = {"node_modules", "site-packages", "__pycache__", "venv", "__tests__", "__mocks__"}
# Under a Next.js `api` folder these are ordinary parts of a URL.
_USUALLY = {"test", "tests", "e2e", "dist", "build", "out", "coverage", "static", "staticfiles", "public"}
_NOT_THE_APP = re.compile(r"^\.|^test_|^tests?\.|^conftest\.|_test\.py$|\.(test|spec|min|d)\.")


class Project:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        names = list(self._walk())
        self.texts = {name: text for name in names if (text := self.read(name))}
        self.texts |= {name: "" for name in names if name.endswith(".py") and name not in self.texts}

    def read(self, name: str) -> str:
        """Empty for a file that is missing, unreadable, huge or minified."""
        path = self.folder / name
        try:
            if not path.is_file() or path.stat().st_size > MAX_FILE_BYTES:
                return ""
            raw = path.read_bytes()
        except OSError:
            return ""
        text = re.sub(r"\r\n?", "\n", raw.decode(json.detect_encoding(raw), errors="replace"))
        return "" if name.endswith(SCRIPTS) and max(map(len, text.split("\n"))) > MAX_LINE else text

    def has(self, name: str) -> bool:
        return os.path.exists(self.folder / name)

    def ending(self, *suffixes: str) -> dict[str, str]:
        return {name: text for name, text in self.texts.items() if name.endswith(suffixes)}

    @cached_property
    def package(self) -> dict[str, Any]:
        try:
            package = json.loads(self.read("package.json"))
        except (ValueError, RecursionError):
            return {}
        return package if isinstance(package, dict) else {}

    def listed(self, key: str) -> dict[str, str]:
        """A table in package.json, such as `scripts`."""
        table = self.package.get(key)
        return {name: str(value) for name, value in table.items()} if isinstance(table, dict) else {}

    @cached_property
    def requirements(self) -> str:
        files = ("requirements.txt", "requirements/base.txt", "pyproject.toml", "Pipfile")
        return "\n".join([*map(self.read, files), *(f'"{name}"' for name in self.listed("dependencies"))])

    def _walk(self) -> Iterator[str]:
        count = 0
        for parent, folders, files in os.walk(self.folder):
            here = Path(parent).relative_to(self.folder)
            skipped = _NEVER if "api" in here.parts[1:] else _NEVER | _USUALLY
            folders[:] = sorted(
                name
                for name in folders
                if name not in skipped and name[0] != "." and not self.has(f"{here}/{name}/pyvenv.cfg")
            )
            for name in sorted(files):
                path = (here / name).as_posix()
                if name.endswith(_SUFFIXES) and not _NOT_THE_APP.search(name) and path.isprintable():
                    count += 1
                    yield path
            if count > MAX_FILES:
                raise UsageError(f"{self.folder} has over {MAX_FILES:,} source files. Give the folder of one app.")
