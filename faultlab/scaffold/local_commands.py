"""Makes a command that was written for a deployment fit to run in the app's own folder."""

import posixpath
import re
import shlex

from faultlab.scaffold.model import UNKNOWN, literal
from faultlab.scaffold.project import Project

_SHELL = re.compile(r"""(?:/bin/)?(?:ba)?sh -l?c (["'])(.*)\1""", re.DOTALL)
# What prepares a container: a change of folder, a wait for a server, and variables, which may be secrets.
_PREAMBLE = re.compile(r"""(?:(?:cd /|sleep |\S*wait.for)[^&;]*?(?:&&|;| -- )|exec |\w+=(?:"[^"]*"|'[^']*'|\S*) )\s*""")
_SECRET = re.compile(
    r"""(?i)(bearer |basic |://[^\s/:@]*:(?=\S+@)|(?:password|token|secret|key)(?:=|: )"""
    r"""|--[\w-]*(?:password|token|secret|key) """
    r"""|\b(?=(?:sk|rk|whsec)_\w{8}))(?![$"'])[^\s"'&@]+"""
)


def localise(project: Project, text: str, python: str | None) -> str:
    """As a manifest's template. `python` is the app's interpreter, if it has one."""
    text = " ".join(text.split())
    text = shell[2] if (shell := _SHELL.fullmatch(text)) else text
    while preamble := _PREAMBLE.match(text):
        text = text[preamble.end() :]
    text = re.sub(r"(\s+\d?>>?\s*(/\S+|&\d))+$", "", text)
    text = re.sub(r"(?<![\w:/.$}-])/[\w./-]+", lambda found: _path(project, found[0]), text)
    text = re.sub(r"rediss?://[^\s\"']+", "\0", text)
    text = literal(_SECRET.sub(rf"\1{UNKNOWN}", text)).replace("\0", "{redis_url}")
    # In a command, ${...} is the shell's own.
    text = re.sub(r"\$\{\{([^{}]*)\}\}", r"${\1}", text)
    return re.sub(r"(^|&& )([\w.-]+)(?= |$)", lambda found: found[1] + _program(project, found[2], python), text)


def quoted(text: str) -> str:
    return literal(shlex.quote(text))


def _path(project: Project, path: str) -> str:
    """A container's path, as the project's own file or as a program on PATH."""
    parts = path.strip("/").split("/")
    for inner in ("/".join(parts[start:]) for start in range(1, len(parts))):
        if inner in project.files:
            return inner if "/" in inner or inner.endswith((".py", ".js", "artisan")) else f"./{inner}"
    return parts[-1] if parts[-2:-1] == ["bin"] else path


def _program(project: Project, name: str, python: str | None) -> str:
    if python and name in ("python", "python3"):
        return python
    if python and "/" in python and project.has(installed := posixpath.join(posixpath.dirname(python), name)):
        return installed
    # npm puts these on PATH for its scripts.
    is_packaged = name in ("tsx", "ts-node", "prisma", "knex", "drizzle-kit", "sequelize")
    return f"npx {name}" if is_packaged else name
