"""Notes each line of the app's own code as it runs. faultlab.app.processes.marks is the other end."""

from __future__ import annotations

import json
import os
import sys
import threading
from functools import lru_cache
from typing import Any

from . import MARKS

# After this many, a busy loop is left to run at its own speed.
_MOST = 200_000
_NOT_OWN = ("<", os.path.dirname(os.__file__) + os.sep, os.path.dirname(os.path.dirname(__file__)))
# What database drivers call the methods that send a statement, and smtplib the one that sends a mail.
_QUERIES = {"execute", "executemany", "do_execute", "fetch", "fetchrow", "fetchval", "commit", "sendmail"}
_LONGEST_TEXT = 300
_made = 0
destination = MARKS


def install() -> None:
    threading.settrace(_on_call)
    sys.settrace(_on_call)


@lru_cache(maxsize=None)  # noqa: UP033
def is_own(file: str) -> bool:
    return not (file.startswith(_NOT_OWN) or "-packages/" in file or file.startswith(os.path.join(sys.prefix, "bin")))


def _on_call(frame: Any, *_: Any) -> Any:
    code = frame.f_code
    if _made < _MOST and is_own(code.co_filename):
        return _on_line
    if code.co_name in _QUERIES:
        texts = (frame.f_locals.get(name) for name in code.co_varnames[: code.co_argcount])
        mark("send", " ".join([code.co_name, *(it for it in texts if type(it) is str)]))
    return None


def _on_line(frame: Any, event: str, _: Any) -> Any:
    if event != "exception":
        # The caller goes on with its line, and Python does not announce that.
        mark("line", "", frame if event == "line" else frame.f_back)
    return _on_line


def mark(kind: str, text: str, frame: Any = None) -> None:
    global _made
    stack, frame = [], frame or sys._getframe()
    while frame is not None and _made < _MOST:
        code = frame.f_code
        if code.co_name == "_find_and_load":
            return
        if is_own(code.co_filename) and frame.f_lineno:
            stack.append([os.path.abspath(code.co_filename), frame.f_lineno, code.co_name])
        frame = frame.f_back
    if stack:
        _made += 1
        try:
            # Opened each time, since an app may close what it has not opened.
            file = os.open(destination, os.O_WRONLY | os.O_APPEND)
            os.write(file, json.dumps([kind, text[:_LONGEST_TEXT], stack]).encode() + b"\n")
            os.close(file)
        except OSError:
            _made = _MOST
