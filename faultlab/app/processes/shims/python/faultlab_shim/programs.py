"""With no layer, stands first on PATH for programs that no shim reaches, and lets through only what is safe."""

from __future__ import annotations

import os
import re
import sys

from .places import locate, locate_database

WRITERS = {"rm", "rmdir", "mv", "cp", "ln", "mkdir", "touch", "tee", "chmod", "truncate", "sqlite3"}
CLIENTS = dict.fromkeys(("psql", "pg_restore", "createdb", "dropdb", "createuser", "dropuser"), 5432)
CLIENTS |= {"mysql": 3306, "mariadb": 3306, "mysqladmin": 3306, "redis-cli": 6379, "valkey-cli": 6379}
CLIENTS |= {"mongosh": 27017, "mongo": 27017, "mongorestore": 27017, "mongoimport": 27017, "curl": 80, "wget": 80}
RUNTIMES = {"ruby", "bundle", "rails", "rake", "php", "go", "java", "mvn", "gradle", "dotnet", "cargo", "mix", "elixir"}
RUNTIMES |= {"bun", "deno", "docker", "docker-compose", "podman", "supabase", "stripe"}
WAY_ON = (
    "Run faultlab where it can make namespaces, or inside a container: "
    'see "In a container" in faultlab\'s docs/isolation.md.'
)


def main() -> None:
    from . import SETTINGS, guard

    name, arguments, folder = sys.argv[1], sys.argv[2:], SETTINGS["FOLDER"]
    if name in WRITERS:
        arguments = _in_the_copy(name, arguments, folder)
    elif name in RUNTIMES or not all(guard.allows(*target, "client") for target in _targets(name, arguments)):
        guard.note("program", name)
        sys.exit(f"faultlab did not run `{name}`: with no namespace, nothing keeps it from your data. {WAY_ON}")
    for place in os.get_exec_path():
        if place != f"{folder}/bin" and os.access(f"{place}/{name}", os.X_OK):
            os.execv(f"{place}/{name}", [name, *arguments])
    sys.exit(f"{name}: not found")


def _in_the_copy(name: str, arguments: list[str], folder: str) -> list[str]:
    paths = [index for index, word in enumerate(arguments) if not word.startswith("-")]
    moved = list(arguments)
    for index in paths:
        word = arguments[index]
        if name == "sqlite3":
            moved[index] = locate_database(word, folder) if " " not in word or os.path.exists(word) else word
        elif name in ("cp", "ln") and index != paths[-1]:
            moved[index] = locate(word, folder, False) + "/." * word.endswith("/.") if name == "cp" else word
            locate(os.path.join(arguments[paths[-1]], os.path.basename(word)), folder, True)
        else:
            moved[index] = locate(word, folder, True, follow=name not in ("rm", "ln"))
    return moved


def _targets(name: str, arguments: list[str]) -> list[tuple[str, str]]:
    text, usual = " ".join(arguments), str(CLIENTS[name])
    if name in ("curl", "wget"):
        urls = re.findall(r"(?:^| |--url=)(?:\w+://(?:\S*@)?)([^\s:/?]*)(?::(\d+))?", text)
        return urls or re.findall(r"(localhost|127\.0\.0\.1):(\d+)", text) or [("an address that is not a URL", "")]
    if urls := re.findall(r"(?:postgres|mysql|rediss?|mongodb)[\w+]*://(?:\S*@)?([^\s:/?]*)(?::(\d+))?", text):
        return [(host, port or usual) for host, port in urls]
    variables = os.environ if usual == "5432" else {}
    host = re.search(r"(?:^| )(?:-h ?|--host[= ]|host=|-[sS] (?=/)|--socket[= ])(\S+)", text)
    port = re.search(r"(?:^| )(?:-[pP] ?|--port[= ]|port=)(\d+)", text)
    return [(host[1] if host else variables.get("PGHOST", ""), port[1] if port else variables.get("PGPORT", usual))]
