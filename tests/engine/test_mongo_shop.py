"""Whole runs of a shop on MongoDB, correct and with each of its bugs."""

import pytest

from tests.support.apps import prepare_app
from tests.support.needs import need
from tests.support.running import run
from tests.support.trait_shop import cells

DATABASE_FAULTS = ("write_fails", "connection_cut", "crash_at_commit", "simultaneous")


def judge(folder, bug, *only):
    need("mongod")
    return run(prepare_app("apps/mongo_shop", folder), "--jobs", 2, "--env", f"BUG={bug}", only=only)


@pytest.mark.parametrize(
    ("bug", "fault"), [("swallows-errors", "write_fails"), ("checks-then-inserts", "simultaneous")]
)
def test_each_bug_is_found(tmp_path, bug, fault):
    ran = judge(tmp_path, bug, "pay", fault)
    assert ran.status == 1, ran.output
    assert {tuple(ran.kinds(it)) for it in ran.findings} == {(fault,)}


def test_the_correct_shop_passes_the_faults_of_its_database(tmp_path):
    ran = judge(tmp_path, "", "pay", *DATABASE_FAULTS)
    ran.assert_clean()
    assert {cells(ran)[it] for it in DATABASE_FAULTS} == {"pass"}


@pytest.mark.slow
def test_the_correct_shop_passes_a_whole_sweep(tmp_path):
    judge(tmp_path, "").assert_clean()
