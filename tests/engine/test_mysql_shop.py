"""Verdicts on an app that keeps its state in MySQL."""

import pytest

from faultlab.app.services.mysql.server import find_server
from faultlab.errors import UsageError
from tests.support.apps import prepare_app
from tests.support.needs import missing
from tests.support.running import run


@pytest.fixture
def shop(tmp_path):
    try:
        find_server()
    except UsageError:
        missing("MariaDB or MySQL")
    return prepare_app("apps/mysql_shop", tmp_path)


@pytest.mark.parametrize(("bug", "fault"), [("swallow", "write_fails"), ("race", "simultaneous")])
def test_a_bug_is_caught(shop, bug, fault):
    ran = run(shop, "--jobs", 1, "--env", f"BUG={bug}", only=["pay", fault])
    assert ran.status == 1, ran.output
    assert {kind for finding in ran.findings for kind in ran.kinds(finding)} == {fault}, ran.output


def test_the_correct_shop_passes_the_database_faults(shop):
    faults = ["write_fails", "database_busy", "connection_cut", "crash_at_commit", "simultaneous"]
    ran = run(shop, "--jobs", 1, only=["pay", *faults])
    ran.assert_clean()
    assert {cell["name"] for cell in ran.report["cells"] if cell["status"] == "pass"} >= {*faults}, ran.output


@pytest.mark.slow
def test_the_correct_shop_passes_a_whole_sweep(shop):
    run(shop).assert_clean()
