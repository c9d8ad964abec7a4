"""Scores the agent's own tests: those that pass on the solution should fail on its one-bug variants."""

import asyncio
import json
import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import AsyncExitStack
from pathlib import Path
from typing import NamedTuple

from pydantic import TypeAdapter

from faultlab import environments, manifest
from faultlab.agents import leaving_out, workspace
from faultlab.agents.controls import Controls
from faultlab.agents.hosting import host
from faultlab.agents.records import Validation
from faultlab.agents.runtime import Unscored, variables_for_tests
from faultlab.agents.sandbox import Sandbox
from faultlab.app import AppError, Log
from faultlab.app.processes.process import Process, finish
from faultlab.app.sandbox.confinement import confined
from faultlab.benchmark.grading import written
from faultlab.engine.trial.app_copy import AppCopy
from faultlab.report.words import clip, plural
from faultlab.stories import STORIES

FOLDER = "blackbox"
SECONDS = 300
MOST_BEGINNINGS = 4
"""Each is one more chance for tests that fail at random."""
_PLUGIN = "faultlab_leaving_out"
_PYTEST = (sys.executable, "-m", "pytest", "-q", "--tb=short", "-p", _PLUGIN, "--continue-on-collection-errors", FOLDER)
_SAID = TypeAdapter(tuple[str, str])


def variants_for(name: str, only: Sequence[str]) -> list[str]:
    """Under --only, those of the faults and axes that it names."""
    wanted = {it.replace("-", "_") for it in only} - STORIES.keys()
    return [bug for bug, it in environments.variants(name).items() if not wanted or wanted & {it.fault, it.axis}]


def score(validation: Validation) -> float | None:
    tried = len(validation.caught) + len(validation.missed)
    return 0.0 if validation.problem else len(validation.caught) / tried if tried else None


class _Failure(NamedTuple):
    printed: str
    tests: dict[str, str]
    """Those that failed, each with why. A file that cannot be imported counts as one."""


def validate(
    name: str, files: Mapping[str, Path], bugs: Sequence[str], sandbox: Sandbox, say: Callable[[str], None]
) -> Validation:
    """Tests that fail by chance or by the clock would catch bugs by luck. So a variant must fail them twice, and the
    solution must pass them before, among and after the variants. One that it fails is left out, and all begins anew."""
    tests = {file: path for file, path in files.items() if file.startswith(f"{FOLDER}/")}
    if not any(file.endswith(".py") for file in tests):
        return Validation(problem=f"There are no tests under {FOLDER}/.")
    say(f"running its tests on the solution and {plural(len(bugs), 'variant')}")
    half, solution = (len(bugs) + 1) // 2, environments.SOLUTION
    order = [solution]
    for part in filter(None, (bugs[:half], bugs[half:])):
        order += [*part, solution]
    left_out: dict[str, str] = {}
    for _ in range(MOST_BEGINNINGS):
        result = Validation(left_out=left_out)
        for app in order:
            failure = _failure(name, app, tests, [*left_out], sandbox)
            if app != solution:
                (result.caught if failure else result.missed).append(app)
            elif failure:
                break
        else:
            return result
        assert failure is not None
        if failure.tests.keys() <= left_out.keys():
            break
        left_out |= failure.tests
        say(f"leaving out what fails on the solution: {clip(', '.join(failure.tests), 300)}")
    assert failure is not None
    return Validation(problem=f"The tests fail on the reference solution.\n{failure.printed}", left_out=left_out)


def _failure(name: str, app: str, tests: Mapping[str, Path], left_out: list[str], sandbox: Sandbox) -> _Failure | None:
    """None unless they failed every time."""
    # The tests were written for the data that the agent saw.
    seen = environments.files_of(name, app) | environments.sample(name)
    with written(name, seen) as folder, workspace.scratch() as root:
        installs = [it.resolve() for it in (folder / ".venv", folder / "node_modules") if it.is_symlink()]
        (root / leaving_out.LIST).write_text(json.dumps(left_out), "utf-8")
        files = {**tests, leaving_out.LIST: root / leaving_out.LIST, f"{_PLUGIN}.py": Path(leaving_out.__file__)}
        with confined(sandbox.confinement(installs)):
            try:
                return asyncio.run(_try(name, folder, files, root / "tests", sandbox, app != environments.SOLUTION))
            except AppError as error:
                raise Unscored(f"The reference app {app} failed: {error.message} {error.output[-500:]}") from None


async def _try(
    name: str, folder: Path, tests: Mapping[str, Path], copy: Path, sandbox: Sandbox, is_variant: bool
) -> _Failure | None:
    manifests = {file: manifest.load(folder / file) for file in environments.manifest_names(name)}
    main = manifests[manifest.FILE_NAME]
    async with AsyncExitStack() as cleanup:
        running = await AppCopy.open(cleanup, main)
        origin, controls = await running.prepare(), Controls(running, manifests)
        supervisor, network = running.app.sandbox.supervisor, running.app.sandbox.network
        env = running.app.shell.environment()
        url = await host(cleanup, await network.listen(network.choose_port()), controls.answer)
        env |= variables_for_tests(running, url) | {"PWD": str(copy), "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
        for _ in range(2 if is_variant else 1):
            await running.reset(origin, new_twin=True)
            controls.begin()
            workspace.copy(tests, copy)
            # They share the app's loopback, and none of its files.
            prefix = sandbox.confinement().prefix(copy, readable=running.app.sandbox.read_only_folders)
            argv, printed, errors = [*prefix, *_PYTEST, f"--maxfail={int(is_variant)}"], Log(), Log()
            process = Process(supervisor, argv, env, copy, stdout=[printed], stderr=[errors])
            if (status := await finish(process, SECONDS)) == 0:
                return None
        how = f"did not end in {SECONDS} s" if status is None else process.how_it_ended()
        return _failure_of(how, printed, errors.since(0))


def _failure_of(how: str, printed: Log, errors: str) -> _Failure:
    said: dict[str, str] = {}
    others = []
    for line in errors.splitlines():
        try:
            said.update([_SAID.validate_json(line.partition(leaving_out.MARK)[2])])
        except ValueError:
            others.append(line)
    text = "\n".join(filter(None, [f"pytest {how}.", printed.tail(), *[it for it in others if it][-20:]]))
    return _Failure(text, {test: why for test, why in said.items() if why})
