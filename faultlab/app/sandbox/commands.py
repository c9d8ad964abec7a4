"""With no layer, reads the manifest's commands before they run, to find a program that no shim will guard."""

import json
import re
import shlex
import shutil
import sys
from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise
from pathlib import Path

from faultlab.app.errors import AppError
from faultlab.app.processes.environment import SHIMS
from faultlab.app.processes.shims.python.faultlab_shim.programs import CLIENTS, RUNTIMES, WAY_ON, WRITERS
from faultlab.manifest import Manifest

_BEFORE_A_PROGRAM = re.compile(
    r"\w+=.*|-.*|[\d.]+s?|[!{]|if|then|elif|else|do|while|until|exec|(/usr/bin/)?env|time|nohup|setsid|nice|timeout|xargs|"
    r"command|cross-env|npx|uv|poetry|pipenv|pdm|hatch|conda|pixi|mise|corepack|run",
    re.DOTALL,
)
_HARMLESS = re.compile(
    r"node(js)?|npm|yarn|pnpm|make|just|uwsgi|(redis|valkey)-server|\[|test|true|false|echo|printf|sleep|kill|pwd|cat|ls|"
    r"head|tail|grep|sed|awk|cut|tr|sort|uniq|wc|jq|date|seq|expr|dirname|basename|readlink|realpath|mktemp|which|"
    r"uname|id|find|diff|cmp|base64|tar|g(un)?zip|git|openssl|pg_isready|printenv|sync|install|nc|ps|lsof|stat|whoami|hostname"
)
_SERVERS = ("mongod", "mysqld", "mariadbd", "mariadb-install-db")
_SHELL = re.compile(r"(ba|da|z)?sh|source|\.")


def stand_in_for_programs(folder: Path, path: str) -> None:
    """See the shim's `programs`."""
    folder.mkdir()
    script = "import sys; sys.path.append(sys.argv.pop(1)); from faultlab_shim import programs; programs.main()"
    for name in (*WRITERS, *CLIENTS, *RUNTIMES):
        if shutil.which(name, path=path):
            command = shlex.join([sys.executable, "-ISBc", script, str(SHIMS / "python"), name])
            (folder / name).write_text(f'#!/bin/sh\nexec {command} "$@"\n')
            (folder / name).chmod(0o700)


def refuse_unguarded(manifest: Manifest, path: str, why: str) -> None:
    """Raises AppError."""
    for key, table in manifest.tables():
        named = [(name, getattr(table, name, None)) for name in ("setup", "start", "reconcile", "run")]
        for name, command in (*named, *(("worker", it) for it in getattr(table, "worker", ()))):
            for cause in _unguarded(command or "", manifest.folder, path, 0):
                raise AppError(
                    f"faultlab did not run the app, because nothing here could keep it from real Stripe and from "
                    f"your data: {key}.{name} {cause}, and {why}. {WAY_ON}"
                )


def redirections(script: str) -> Iterator[str]:
    """The files that the shell itself writes."""
    for words in _commands(script):
        yield from (word for sign, word in pairwise(words) if sign in (">", ">>", "&>", ">|"))


def _commands(script: str) -> Iterator[list[str]]:
    lexer = shlex.shlex(re.sub(r"(?m)^\s*#.*|\\\n", "", script), posix=True, punctuation_chars="();<>|&\n`")
    lexer.whitespace, lexer.whitespace_split, lexer.commenters = " \t\r", True, ""
    words: list[str] = []
    with suppress(ValueError):
        for word in lexer:
            if word and not word.strip("();|&\n`"):
                yield words
                words = []
            else:
                words.append(word)
    yield words


def _unguarded(script: str, folder: Path, path: str, depth: int) -> Iterator[str]:
    for words in _commands(script) if depth < 6 else ():
        for word in words:
            variable = word.partition("=")[0]
            if variable in ("PYTHONPATH", "NODE_OPTIONS") and word.count(variable) == 1 and "=" in word:
                yield f"sets {variable}, which drops faultlab's shim (set it under [app.env] instead)"
        if re.search(r"\benv (-i|-) ", " ".join(words)):
            yield "clears its variables with `env -i`, which drops faultlab's shim"
        while words and _BEFORE_A_PROGRAM.fullmatch(words[0]):
            words = words[1:]
        if words[:1] == ["cd"]:
            folder = folder.joinpath(*words[1:2])
        elif words:
            yield from _unguarded_program(words, folder, path, depth + 1)


def _unguarded_program(words: list[str], folder: Path, path: str, depth: int) -> Iterator[str]:
    name, is_on_path = words[0].rpartition("/")[2], "/" not in words[0]
    file = shutil.which(words[0], path=path) if is_on_path else str(folder / words[0])
    text = _read(file)
    interpreter = text.partition("\n")[0] if text.startswith("#!") else ""
    if re.fullmatch(r"(python|pypy)[\d.]*t?", name) or "python" in interpreter:
        options = " ".join(interpreter.split()[1:] if "python" in interpreter else words[1:])
        if re.match(r"(-[^cm\s]\S* )*-[bBdOqsuvP]*[IES]", options):
            yield "runs Python with -I, -E or -S, which skips faultlab's shim (start it without them)"
    elif _SHELL.fullmatch(name):
        operands = [word for word in words[1:] if not word.startswith("-")] or [""]
        is_inline = any(re.fullmatch(r"-\w*c", word) for word in words[1:3])
        yield from _unguarded(operands[0] if is_inline else _read(str(folder / operands[0])), folder, path, depth)
    elif name in ("npm", "yarn", "pnpm"):
        with suppress(ValueError, AttributeError, TypeError):
            scripts = json.loads(_read(str(folder / "package.json"))).get("scripts", {})
            for script in (scripts.get(when + word, "") for word in words[1:] for when in ("pre", "", "post")):
                yield from _unguarded(script, folder, f"{folder}/node_modules/.bin:{path}", depth)
    elif _HARMLESS.fullmatch(name) or "node" in interpreter or (is_on_path and name in (*WRITERS, *CLIENTS)):
        return
    elif name not in RUNTIMES and re.search(r"\b(ba|da|z)?sh\b", interpreter):
        # Version managers and installers put scripts of their own in front of Python and Node.
        if (not is_on_path and not re.search(r"/\.?bin/|/shims/", words[0])) or words[0].startswith(("bin/", "./bin/")):
            yield from _unguarded(text, folder, path, depth)
    elif (text or name in RUNTIMES) and not (name in _SERVERS and "{data_dir}" in " ".join(words)):
        yield f"runs `{name}`, which is neither Python nor Node"


def _read(file: str | None) -> str:
    with suppress(OSError, ValueError), open(file or "", errors="replace") as stream:
        return stream.read(200_000)
    return ""
