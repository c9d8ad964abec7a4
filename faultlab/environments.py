"""The bundled environments: a task, a starter, a solution, and one-bug variants kept as patches on it.

A repair task's starter is its solution with bugs planted, or another task's solution before some change.
"""

import hashlib
import re
import tomllib
from collections.abc import Collection, Iterable
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict

from faultlab.errors import UsageError
from faultlab.manifest import FILE_NAME

STARTER, SOLUTION = "starter", "solution"
TASK = "TASK.md"
CHECKS, REPAIRS, SAMPLE = "checks", "repairs", "sample"
SEED = ".seed"
"""In an audit's export, the seed that drew its bugs."""

# Left in a checkout by running or linting an app in place.
LITTER = {"__pycache__", ".venv", "node_modules", "package-lock.json", ".faultlab", ".mypy_cache", ".ruff_cache"}


class Edit(BaseModel):
    """Replaces the one occurrence of `old` in a file of the solution."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    file: str
    old: str
    new: str


class About(BaseModel):
    """An environment.toml."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    group: Literal["backend", "full-stack", "gym", "repair"]
    summary: str
    design: str
    """How the solution stays right. The solutions differ in this, as proof against false alarms."""
    shared: tuple[str, ...] = ()
    """Patterns for the solution's files that the starter has too. The rest of it is under starter/."""
    given: tuple[str, ...] = ()
    """The same, for files that a solver may not change, such as existing data. The manifests always are."""
    exercises: dict[str, tuple[str, ...]] = {}
    """A gym's, each with the stories and faults that it is swept with."""
    draw: int = 0
    """How many of an audit's variants its starter has."""
    base: str = ""
    """The repair task whose solution and checks this one's are laid over."""
    planted: tuple[str, ...] = ()
    """The base's variants that the starter has."""
    edit: tuple[Edit, ...] = ()
    """What the solution changes in the base's files."""


class Variant(BaseModel):
    """The solution with one bug put in."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    summary: str
    kinds: tuple[int, ...]
    axis: str
    fault: str | None = None
    """The fault that should expose it. None where a story alone does."""
    story: str = ""
    """In a repair task, the story whose sweep should catch it, besides its own check."""
    check: str = ""
    """For a wrong repair, the file of checks that should catch it. An audit's bug has one of its own name."""
    search: bool = False
    exercise: str = ""
    """The exercise whose sweep should catch it, if not the main manifest's."""
    edit: tuple[Edit, ...]


def names() -> list[str]:
    return sorted(file.parent.name for file in root().glob("*/environment.toml"))


def about(name: str) -> About:
    return About.model_validate(tomllib.loads((folder_of(name) / "environment.toml").read_text("utf-8")))


def exercises(name: str) -> dict[str, tuple[str, ...]]:
    return about(name).exercises


def variants(name: str) -> dict[str, Variant]:
    paths = sorted((folder_of(name) / "variants").glob("*.toml"))
    return {path.stem: Variant.model_validate(tomllib.loads(path.read_text("utf-8"))) for path in paths}


def drawn(name: str, seed: int) -> list[str]:
    """An audit's bugs. A seed draws the same on every machine and version of Python."""
    shuffled = sorted(variants(name), key=lambda bug: hashlib.sha256(f"{seed} {bug}".encode()).digest())
    return sorted(shuffled[: about(name).draw])


def checks(name: str, bugs: Collection[str] = ()) -> dict[str, bytes]:
    """Under checks/, what must keep passing, and under repairs/, what is to be mended. `bugs` are an audit's."""
    settings, folder = about(name), folder_of(name)
    kept, repairs = read(folder / CHECKS), read(folder / REPAIRS)
    if settings.base:
        kept = read(folder_of(settings.base) / CHECKS) | kept
        repairs = _matching(read(folder_of(settings.base) / REPAIRS), map(repair_file, settings.planted)) | repairs
    elif settings.draw:
        # To bring in a bug that was not drawn is to break something.
        repairs, every = _matching(repairs, map(repair_file, bugs)), repairs
        kept |= {file: content for file, content in every.items() if file not in repairs}
    return under(CHECKS, kept) | under(REPAIRS, repairs)


def repair_file(bug: str) -> str:
    return f"test_{bug.replace('-', '_')}.py"


def manifest_name(exercise: str = "") -> str:
    return f"{exercise}.{FILE_NAME}" if exercise else FILE_NAME


def manifest_names(name: str) -> list[str]:
    return [manifest_name(exercise) for exercise in ("", *exercises(name))]


def given(name: str) -> dict[str, bytes]:
    """The files that every app in this environment is graded with, whatever its author made of them."""
    folder = folder_of(name)
    files = _matching(_solution(name), (FILE_NAME, *(it for part in lineage(name) for it in about(part).given)))
    # An exercise has the manifest's app and prices, with steps and facts of its own.
    common = re.split(rb"(?m)^\[steps", files[FILE_NAME])[0]
    for exercise in exercises(name):
        files[manifest_name(exercise)] = common + (folder / "exercises" / f"{exercise}.toml").read_bytes()
    return files | {TASK: task(name) + b"\n" + (root() / "TESTS.md").read_bytes()}


def sample(name: str) -> dict[str, bytes]:
    """What the agent sees in place of some given files, such as a few customers' part of the data that is graded."""
    return read(folder_of(name) / SAMPLE)


def task(name: str) -> bytes:
    """Without the section that asks for tests."""
    return (folder_of(name) / TASK).read_bytes().rstrip() + b"\n\n" + (root() / "DATA.md").read_bytes()


def export(name: str, dest: Path, variant: str = SOLUTION, seed: int = 0) -> Path:
    """Write the app, its task and its manifest into `dest`. Writes nothing if one of its files is there already."""
    files = files_of(name, variant, seed) | (sample(name) if variant == STARTER else {})
    write(files | ({SEED: b"%d\n" % seed} if about(name).draw else {}), dest)
    return dest


def files_of(name: str, variant: str, seed: int = 0) -> dict[str, bytes]:
    """As they are graded."""
    if variant == STARTER:
        return _starter(name, seed) | given(name)
    if variant != SOLUTION and variant not in (known := variants(name)):
        raise UsageError(f"{name} has no variant {variant!r}. {_choose([STARTER, SOLUTION, *known])}")
    return with_bugs(name, [] if variant == SOLUTION else [variant])


def with_bugs(name: str, bugs: Iterable[str]) -> dict[str, bytes]:
    files, known = _solution(name) | given(name), variants(name)
    for bug in bugs:
        files = _edited(files, known[bug].edit, f"{name}/{bug}")
    return files


def lineage(name: str) -> list[str]:
    """The environments that its files come from, itself last."""
    return [*filter(None, [about(name).base]), name]


def _solution(name: str) -> dict[str, bytes]:
    files = {file: it for part in lineage(name) for file, it in read(folder_of(part) / SOLUTION).items()}
    return _edited(files, about(name).edit, name)


def _starter(name: str, seed: int) -> dict[str, bytes]:
    settings = about(name)
    if settings.base:
        files = with_bugs(settings.base, settings.planted)
    elif settings.group == "repair":
        files = with_bugs(name, drawn(name, seed))
    else:
        files = _matching(_solution(name), settings.shared)
    return files | read(folder_of(name) / STARTER)


def root() -> Path:
    package = Path(__file__).resolve().parent
    in_wheel = package / "_environments"
    return in_wheel if in_wheel.is_dir() else package.parent / "environments"


def folder_of(name: str) -> Path:
    if name not in names():
        raise UsageError(f"There is no environment {name!r}. {_choose(names())}")
    return root() / name


def _choose(choices: Iterable[str]) -> str:
    return f"Choose from: {', '.join(choices)}."


def read(folder: Path) -> dict[str, bytes]:
    paths = (path.relative_to(folder) for path in sorted(folder.rglob("*")) if path.is_file())
    return {path.as_posix(): (folder / path).read_bytes() for path in paths if LITTER.isdisjoint(path.parts)}


def under(folder: str, files: dict[str, bytes]) -> dict[str, bytes]:
    return {f"{folder}/{file}": content for file, content in files.items()}


def _matching(files: dict[str, bytes], patterns: Iterable[str]) -> dict[str, bytes]:
    return {file: files[file] for it in patterns for file in files if fnmatchcase(file, it)}


def _edited(files: dict[str, bytes], edits: Iterable[Edit], patch: str) -> dict[str, bytes]:
    files = dict(files)
    for edit in edits:
        content, old = files.get(edit.file, b""), edit.old.encode()
        if (count := content.count(old)) != 1:
            raise ValueError(f"{patch}: {edit.old!r} must occur once in {edit.file}, and occurs {count} times")
        files[edit.file] = content.replace(old, edit.new.encode())
    return files


def write(files: dict[str, bytes], dest: Path) -> None:
    for file in files:
        if (dest / file).exists() or (dest / file).is_symlink():
            raise UsageError(f"{dest / file} already exists. Export into a new or empty folder.")
    try:
        for file, content in files.items():
            (dest / file).parent.mkdir(parents=True, exist_ok=True)
            (dest / file).write_bytes(content)
    except OSError as error:
        raise UsageError(f"Cannot write {error.filename}: {error.strerror}. Choose another folder.") from error
