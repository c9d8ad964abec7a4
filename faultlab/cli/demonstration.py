"""`faultlab demo`: a faulty app fails, and its mended twin passes."""

import difflib
import shutil
import tempfile
from pathlib import Path

from faultlab.benchmark.installing import lend_interpreter
from faultlab.cli import reporting, running
from faultlab.engine.options import Options
from faultlab.report import terminal

_APP = Path(__file__).with_name("demo_app")
_ONLY = ("pay", "duplicate", "new_event_id", "simultaneous", "swap", "rate_limit", "no_signature")
# The faulty app is the mended one without this.
_MEND = ",\n    unique (payment, reason)"


def demonstrate() -> int:
    out = terminal.console()
    # Kept afterwards, so that the replay command that it prints works.
    folder = Path(tempfile.mkdtemp(prefix="faultlab-demo-"))
    options = Options(only=_ONLY)
    right = (_APP / "shop.py").read_text("utf-8")
    wrong = right.replace(_MEND, "")
    faulty, mended = _write_app(folder / "faulty", wrong), _write_app(folder / "mended", right)

    out.rule("1. A shop that sells credits, with a bug that the happy path does not show")
    first = running.run(faulty, options, {}, None, {})
    if first == reporting.INTERRUPTED:
        shutil.rmtree(folder)
        return first
    out.print()
    out.rule("2. The same app, mended")
    for line in difflib.unified_diff(wrong.splitlines(), right.splitlines(), "shop.py", "shop.py", n=4, lineterm=""):
        out.print(line, style={"+": "green", "-": "red"}.get(line[0], "dim"), soft_wrap=True)
    out.print()
    second = running.run(mended, options, {}, None, {})
    only = " ".join(f"--only {name}" for name in _ONLY)
    out.print(f"\nBoth apps are in {folder}. To be quick, these runs had {only}.", soft_wrap=True)
    return 0 if (first, second) == (1, 0) else 1


def _write_app(folder: Path, code: str) -> Path:
    lend_interpreter(folder)
    shutil.copyfile(_APP / "faultlab.toml", folder / "faultlab.toml")
    (folder / "shop.py").write_text(code, "utf-8")
    return folder
