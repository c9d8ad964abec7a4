"""`faultlab env export --format harbor`. The agent's image gets the starter, and only the verifier's gets faultlab."""

import json
import shlex
import tomllib
from importlib import metadata
from pathlib import Path

import jinja2

from faultlab import environments
from faultlab.agents import distribution
from faultlab.environments import under
from faultlab.manifest import FILE_NAME

_EXTRAS = ("browser", "environments", "postgres")


def export(name: str, dest: Path, seed: int = 0) -> None:
    """Writes nothing if one of its files is there already. Raises UsageError."""
    # Harbor has no twin for the agent's tests to run against, so the task asks for none.
    shown = {environments.TASK: environments.task(name)} | environments.sample(name)
    starter = environments.files_of(name, environments.STARTER, seed) | shown
    solution = environments.files_of(name, environments.SOLUTION) | shown
    files = _filled(name, starter, solution)
    files |= under("environment/app", starter)
    files |= under("solution/app", {file: it for file, it in solution.items() if starter.get(file) != it})
    files |= under("tests/source", distribution.source([]))
    files |= under(f"tests/source/faultlab/_environments/{name}", _without_answers(name, seed))
    environments.write(files, dest)
    for script in ("solution/solve.sh", "tests/test.sh"):
        (dest / script).chmod(0o755)


def _without_answers(name: str, seed: int) -> dict[str, bytes]:
    """The environment with its starter for a solution. The verifier runs the agent's code, perhaps with no sandbox."""
    about, folder = environments.about(name), environments.folder_of(name)
    settings = about.model_dump(include={"group", "summary", "design"})
    given = [it for part in environments.lineage(name) for it in environments.about(part).given]
    lines = [f"{key} = {json.dumps(it)}" for key, it in (settings | {"shared": ["*"], "given": given}).items()]
    lines += ["[exercises]", *(f"{key} = {json.dumps(it)}" for key, it in about.exercises.items())]
    return {
        "environment.toml": "\n".join(lines).encode(),
        environments.TASK: (folder / environments.TASK).read_bytes(),
        **under("exercises", environments.read(folder / "exercises")),
        **under(environments.SOLUTION, environments.files_of(name, environments.STARTER, seed)),
        **environments.checks(name, environments.drawn(name, seed)),
    }


def _filled(name: str, starter: dict[str, bytes], solution: dict[str, bytes]) -> dict[str, bytes]:
    """Each template is named for the task's file."""
    about, app = environments.about(name), tomllib.loads(starter[FILE_NAME].decode())["app"]
    programs = ["nodejs", "npm"] * ("package.json" in starter) + ["postgresql"] * (app.get("database") == "postgres")
    programs += ["php-cli", "php-curl", "php-pgsql"] * any(it.endswith(".php") for it in starter)
    values = {
        "name": name,
        "about": about,
        "version": metadata.version("faultlab"),
        "task": environments.task(name).decode().strip(),
        "base": distribution.BASE_IMAGE,
        "programs": programs,
        "build": app.get("build"),
        "requirements": shlex.join(distribution.requirements(_EXTRAS)),
        "removed": shlex.join(sorted(starter.keys() - solution.keys())),
    }
    loader = jinja2.PackageLoader("faultlab.agents.harbor")
    pages = jinja2.Environment(
        loader=loader, undefined=jinja2.StrictUndefined, trim_blocks=True, keep_trailing_newline=True
    )
    pages.filters["quoted"] = json.dumps
    return {it.removesuffix(".jinja"): pages.get_template(it).render(values).encode() for it in loader.list_templates()}
