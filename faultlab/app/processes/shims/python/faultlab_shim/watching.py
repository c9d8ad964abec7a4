"""Marks each entry into a few of the app's functions. Unlike tracing, that leaves all other code at its own speed."""

from __future__ import annotations

import ast
import json
import os
import sys
from importlib.machinery import SourceFileLoader
from typing import Any

from . import WATCHED, handshake, marks

_MARK = f"__import__('sys').modules[{marks.__name__!r}].mark('line', '')"


def install() -> None:
    with open(WATCHED, "rb") as file:
        watched = json.loads(file.readline())
    marks.destination = WATCHED

    def names_in(path: str) -> set[str]:
        path = os.path.abspath(path)
        return {name for file, name in watched if path.endswith(os.sep + file) and marks.is_own(path)}

    def get_code(loader: Any, module: str) -> Any:
        if names := names_in(path := loader.get_filename(module)):
            # No bytecode is read or kept, so no other run meets the marks.
            return compile(_marked(ast.parse(loader.get_data(path), path), names), path, "exec", dont_inherit=True)
        return usual(loader, module)

    loader: Any = SourceFileLoader
    usual, loader.get_code = loader.get_code, get_code
    if names_in(sys.argv[0]):
        # Python compiles a script without a loader.
        handshake("unwatched")


def _marked(tree: ast.Module, names: set[str]) -> ast.Module:
    for node in ast.walk(tree):
        if isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef)) and node.name in names:
            mark = ast.parse(_MARK).body[0]
            for part in ast.walk(mark):
                ast.copy_location(part, node.body[0])
            node.body.insert(int(ast.get_docstring(node) is not None), mark)
    return tree
