"""Skips for tests that need something which is not installed. Also a pytest plugin, so that no skip is silent."""

import os
import shutil
from collections import Counter

import pytest

RECORDINGS = "recorded Stripe traffic, in the folder that FAULTLAB_RECORDINGS names"
# No package registry supplies these, so even CI may lack them.
MAY_BE_MISSING = {"a Docker engine", "toxiproxy-server", RECORDINGS}


def missing(what):
    pytest.skip(f"needs {what}")


def need(*programs):
    for program in programs:
        if shutil.which(program) is None:
            missing(program)


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport():
    return _checked((yield))


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_make_collect_report():
    return _checked((yield))


def pytest_terminal_summary(terminalreporter):
    reasons = Counter(map(_reason, terminalreporter.stats.get("skipped", ())))
    if reasons:
        terminalreporter.section("NOT TESTED", yellow=True, bold=True)
    # GitHub shows such a line on the run's own page.
    mark = "::warning title=Not tested::" if os.environ.get("GITHUB_ACTIONS") else ""
    for reason, count in sorted(reasons.items()):
        terminalreporter.line(f"{mark}{count} skipped: {reason}", yellow=True)


def _checked(report):
    """CI sets FAULTLAB_NO_SKIPS, which makes a failure of any other skip, however it was written."""
    if os.environ.get("FAULTLAB_NO_SKIPS") and report.skipped and not hasattr(report, "wasxfail"):
        reason = _reason(report)
        if reason.removeprefix("needs ") not in MAY_BE_MISSING:
            report.outcome, report.longrepr = "failed", f"Skipped, with FAULTLAB_NO_SKIPS set: {reason}"
    return report


def _reason(report):
    return report.longrepr[2].removeprefix("Skipped: ")
