"""Scores the agent's own tests: they must pass on the solution, and should fail on its one-bug variants."""

import asyncio
import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import AsyncExitStack
from pathlib import Path

from faultlab import environments, manifest
from faultlab.agents import workspace
from faultlab.agents.controls import Controls
from faultlab.agents.hosting import host
from faultlab.agents.records import Validation
from faultlab.agents.runtime import Unscored, variables_for_tests
from faultlab.agents.sandbox import Sandbox
from faultlab.app import AppError
from faultlab.app.processes.process import Process, finish
from faultlab.app.sandbox.confinement import confined
from faultlab.benchmark.grading import exported
from faultlab.engine.trial.app_copy import AppCopy
from faultlab.report.words import plural
from faultlab.stories import STORIES

FOLDER = "blackbox"
SECONDS = 300
_PYTEST = (sys.executable, "-m", "pytest", "-xq", "--tb=short", FOLDER)


def variants_for(name: str, only: Sequence[str]) -> list[str]:
    """Under --only, those of the faults and axes that it names."""
    wanted = {it.replace("-", "_") for it in only} - STORIES.keys()
    return [bug for bug, it in environments.variants(name).items() if not wanted or wanted & {it.fault, it.axis}]


def score(validation: Validation) -> float | None:
    tried = len(validation.caught) + len(validation.missed)
    return 0.0 if validation.problem else len(validation.caught) / tried if tried else None


def validate(
    name: str, files: Mapping[str, Path], bugs: Sequence[str], sandbox: Sandbox, say: Callable[[str], None]
) -> Validation:
    """Tests that fail by chance or by the clock would catch bugs by luck. So a variant must fail them twice, and the
    solution must pass them before, among and after the variants."""
    tests = {file: path for file, path in files.items() if file.startswith(f"{FOLDER}/")}
    if not any(file.endswith(".py") for file in tests):
        return Validation(problem=f"There are no tests under {FOLDER}/.")
    say(f"running its tests on the solution and {plural(len(bugs), 'variant')}")
    result, half, solution = Validation(), (len(bugs) + 1) // 2, environments.SOLUTION
    order = [solution]
    for part in filter(None, (bugs[:half], bugs[half:])):
        order += [*part, solution]
    for app in order:
        failure = _failure(name, app, tests, sandbox, tries=1 if app == solution else 2)
        if app != solution:
            (result.caught if failure else result.missed).append(app)
        elif failure:
            return Validation(problem=f"The tests fail on the reference solution.\n{failure}")
    return result


def _failure(name: str, app: str, tests: Mapping[str, Path], sandbox: Sandbox, tries: int) -> str:
    """What the tests printed, if they failed every time."""
    with exported(name, app) as folder, workspace.scratch() as root:
        installs = [it.resolve() for it in (folder / ".venv", folder / "node_modules") if it.is_symlink()]
        with confined(sandbox.confinement(installs)):
            try:
                return asyncio.run(_try(name, folder, tests, root / "tests", sandbox, tries))
            except AppError as error:
                raise Unscored(f"The reference app {app} failed: {error.message} {error.output[-500:]}") from None


async def _try(name: str, folder: Path, tests: Mapping[str, Path], copy: Path, sandbox: Sandbox, tries: int) -> str:
    manifests = {file: manifest.load(folder / file) for file in environments.manifest_names(name)}
    main = manifests[manifest.FILE_NAME]
    async with AsyncExitStack() as cleanup:
        running = await AppCopy.open(cleanup, main)
        origin, controls = await running.prepare(), Controls(running, manifests)
        supervisor, network = running.app.sandbox.supervisor, running.app.sandbox.network
        env = running.app.shell.environment()
        url = await host(cleanup, await network.listen(network.choose_port()), controls.answer)
        env |= variables_for_tests(running, url) | {"PWD": str(copy), "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
        for _ in range(tries):
            await running.reset(origin, new_twin=True)
            controls.begin()
            workspace.copy(tests, copy)
            # They share the app's loopback, and none of its files.
            prefix = sandbox.confinement().prefix(copy, readable=running.app.sandbox.read_only_folders)
            process = Process(supervisor, [*prefix, *_PYTEST], env, copy)
            if (status := await finish(process, SECONDS)) == 0:
                return ""
        how = f"did not end in {SECONDS} s" if status is None else process.how_it_ended()
        return f"pytest {how}.\n{process.output.tail()}"
