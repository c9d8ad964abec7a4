import os
import subprocess
import sys

from tests.support.installs import ROOT
from tests.support.needs import RECORDINGS

MARKED = "import pytest\n@pytest.mark.skipif(True, reason='marked')\ndef test_it(): pass\n"
WHOLE = "import pytest\npytest.skip('whole file', allow_module_level=True)\n"
NEEDY = "from tests.support.needs import need\ndef test_it(): need('no-such-program')\n"


def run_pytest(tmp_path, no_skips):
    for name, code in {"marked": MARKED, "whole": WHOLE, "needy": NEEDY}.items():
        (tmp_path / f"test_{name}.py").write_text(code)
    env = os.environ | {"FAULTLAB_NO_SKIPS": no_skips, "FAULTLAB_RECORDINGS": "", "GITHUB_ACTIONS": ""}
    command = [sys.executable, "-m", "pytest", "-c", "pyproject.toml", "--continue-on-collection-errors"]
    tests = [tmp_path, "tests/twin/test_recordings.py"]
    done = subprocess.run([*command, *tests], cwd=ROOT, env=env, capture_output=True, text=True, timeout=120)
    return done.returncode, done.stdout


def test_every_skip_is_listed_with_its_reason(tmp_path):
    status, out = run_pytest(tmp_path, "")
    assert status == 0
    for reason in ("marked", "whole file", "needs no-such-program", f"needs {RECORDINGS}"):
        assert f"\n1 skipped: {reason}\n" in out.partition("NOT TESTED")[2]


def test_in_ci_only_what_cannot_be_installed_may_skip(tmp_path):
    status, out = run_pytest(tmp_path, "1")
    assert status == 1
    for reason in ("marked", "whole file", "needs no-such-program"):
        assert f"FAULTLAB_NO_SKIPS set: {reason}" in out
    assert f"\n1 skipped: needs {RECORDINGS}\n" in out
