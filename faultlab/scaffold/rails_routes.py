"""Reads config/routes.rb, taking its nesting from its indentation."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

from faultlab.scaffold.model import join

_LINE = re.compile(r"""(?m)^([ \t]*)(\w+)[ \t(]*(?::(\w+)|["']([^"'\n]*)["'])?(.*)""")
_ACTIONS = {
    "index": ("get", False, ""),
    "new": ("get", False, "new"),
    "create": ("post", False, ""),
    "show": ("get", True, ""),
    "update": ("patch", True, ""),
    "destroy": ("delete", True, ""),
}


class Target(NamedTuple):
    method: str
    path: str
    controller: str
    action: str


@dataclass(frozen=True)
class _Scope:
    indent: int = -1
    path: str = ""
    module: str = ""
    controller: str = ""
    collection: str = ""
    member: str = ""


def targets(code: str) -> Iterator[Target]:
    scopes = [_Scope()]
    for spaces, word, symbol, string, rest in _LINE.findall(re.sub(r",[ \t]*\n\s*", ", ", code)):
        while scopes[-1].indent >= len(spaces):
            scopes.pop()
        scope, name = replace(scopes[-1], indent=len(spaces)), symbol or string
        given = _option(rest, "path")
        piece, module = name if given is None else given, join(scope.module, _option(rest, "module") or "")
        if word == "namespace":
            scope = replace(scope, path=join(scope.path, piece), module=join(scope.module, name))
        elif word == "scope":
            scope = replace(scope, path=join(scope.path, re.sub(r"\(.*\)", "", piece)), module=module)
            scope = replace(scope, controller=_option(rest, "controller") or scope.controller)
        elif word == "controller":
            scope = replace(scope, controller=name)
        elif word in ("member", "collection"):
            scope = replace(scope, path=getattr(scope, word))
        elif word in ("resources", "resource"):
            base, is_many = join(scope.path, piece), word == "resources"
            controller = _option(rest, "controller") or (name if is_many or name.endswith("s") else f"{name}s")
            member, nested = (join(base, "{id}"), join(base, f"{{{name[:-1]}_id}}")) if is_many else (base, base)
            scope = _Scope(scope.indent, nested, module, controller, base, member)
            yield from _resource(scope, rest)
        elif word in ("get", "post", "put", "patch", "delete", "match", "root"):
            yield _single(scope, word, name, rest)
        scopes.append(scope)


def _resource(scope: _Scope, options: str) -> Iterator[Target]:
    limit = re.search(r"\b(only|except)(?::| =>) *((?:%[iw])?[\[(][^\])]*|:\w+)", options)
    for action, (method, is_member, last) in _ACTIONS.items():
        if not limit or (action in limit[2]) == (limit[1] == "only"):
            path = join(scope.member if is_member else scope.collection, last)
            yield Target(method, path, join(scope.module, scope.controller), action)


def _single(scope: _Scope, word: str, name: str, options: str) -> Target:
    named = re.search(r"""([\w/]*)#(\w+)""", name if word == "root" and name else options)
    base = {"member": scope.member, "collection": scope.collection}.get(_option(options, "on") or "", scope.path)
    folder, _, last = name.strip("/").rpartition("/")
    controller = (named[1] if named else _option(options, "controller")) or scope.controller or folder
    action = named[2] if named else _option(options, "action") or last.replace("-", "_")
    path = re.sub(r":(\w+)", r"{\1}", re.sub(r"\(.*\)", "", join(base, "" if word == "root" else name)))
    method = {"match": "post", "root": "get"}.get(word, word)
    return Target(method, path.rstrip("/") or "/", join(scope.module, controller), action)


def _option(options: str, name: str) -> str | None:
    found = re.search(rf"""\b{name}(?::| =>) *(?::(\w+)|["']([^"']*)["'])""", options)
    return (found[1] or found[2]) if found else None
