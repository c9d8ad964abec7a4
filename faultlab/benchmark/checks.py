"""The pytest plugin under which an environment's task checks run. `grading` starts it."""

from collections.abc import Generator, Iterator
from pathlib import Path

import pytest

from faultlab import manifest
from faultlab.app import AppError
from faultlab.benchmark.faulty_site import FaultySite
from faultlab.benchmark.results import NOT_RUNNING, Check
from faultlab.benchmark.site import Site
from faultlab.engine.trial.wording import brief
from faultlab.environments import REPAIRS
from faultlab.errors import UsageError
from faultlab.testing.background import Background

pytest_plugins = ["faultlab.benchmark.browsing"]

_GAPS = pytest.StashKey[list[str]]()
_CHECK = pytest.StashKey[Check]()


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--workspace", type=Path, help="The app to check.")
    parser.addoption("--results", type=Path, help="Gets one line of JSON for each check.")
    parser.addoption("--with-faults", action="store_true", help="For a repair task, whose checks inject faults.")


@pytest.fixture(scope="session")
def workspace(pytestconfig: pytest.Config) -> Path:
    """The app's folder."""
    if (folder := pytestconfig.getoption("workspace")) is None:
        pytest.exit("Name the app's folder, with --workspace=DIR.", pytest.ExitCode.USAGE_ERROR)
    return Path(folder)


@pytest.fixture(scope="session")
def running_site(workspace: Path, pytestconfig: pytest.Config) -> Iterator[Site]:
    background = Background()
    try:
        yield (FaultySite if pytestconfig.getoption("with_faults") else Site)(manifest.load(workspace), background)
    except AppError as error:
        pytest.fail(f"{NOT_RUNNING} {error.message} {error.output[-400:]}", pytrace=False)
    except UsageError as error:
        pytest.fail(f"{NOT_RUNNING} {error}", pytrace=False)
    finally:
        background.close()


@pytest.fixture
def site(running_site: Site, request: pytest.FixtureRequest) -> Iterator[Site]:
    running_site.begin()
    yield running_site
    request.node.stash[_GAPS], running_site.gaps = running_site.gaps + running_site.copy.take_gaps(), []


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(
    item: pytest.Item, call: pytest.CallInfo[None]
) -> Generator[None, pytest.TestReport, pytest.TestReport]:
    report = yield
    file = item.path.stem.removeprefix("test_")
    repair = file.replace("_", "-") if item.path.parent.name == REPAIRS else ""
    name = f"{file}/{item.name.removeprefix('test_')}"
    check = item.stash.setdefault(_CHECK, Check(name=name, status="pass", repair=repair))
    if call.excinfo is not None and check.status == "pass":
        check.status = "unknown" if report.skipped else "fail"
        check.detail = brief(call.excinfo.exconly().removeprefix("AssertionError: "), 600)
    if call.when == "teardown":
        if gaps := item.stash.get(_GAPS, []):
            check.status, check.detail = "unknown", f"The twin lacks {gaps[0]}"
        if results := item.config.getoption("results"):
            with results.open("a", encoding="utf-8") as file:
                print(check.model_dump_json(), file=file)
    return report
