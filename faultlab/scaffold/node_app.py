"""Reads an Express or Next.js project."""

import re

from tree_sitter import Node

from faultlab.scaffold.model import App, Definition
from faultlab.scaffold.node_fields import add_fields, is_optional, is_schema
from faultlab.scaffold.node_routes import express_routes, next_routes
from faultlab.scaffold.node_source import Source, Sources
from faultlab.scaffold.node_syntax import (
    arguments,
    callee,
    first_string,
    has_default,
    is_function,
    key,
    last_name,
    members,
    part,
    string,
    text,
)
from faultlab.scaffold.project import Project

_TOLERATES_UNSET = {"||", "??", "==", "===", "!=", "!=="}


def read_node(project: Project) -> App | None:
    sources = Sources(project)
    app = App("", {name: source.code for name, source in sources.items()})
    if "next" in sources.packages:
        app.framework, routes = "Next.js", list(next_routes(sources))
    elif any(string(node) == "express" for source in sources.values() for node in source.nodes):
        app.framework, routes = "Express", list(express_routes(sources))
    else:
        return None
    known: dict[Definition, Node] = {}
    for file, source in sources.items():
        _note_variables(app, source)
        _note_listener(app, source)
        for name, node in source.defined.items():
            if is_function(node) or is_schema(node):
                app.definitions[name].append(found := Definition(file, text(node)))
                known[found] = node
    for schema in project.ending(".prisma").values():
        for name in re.findall(r'(?:url|Url)\s*=\s*env\("(\w+)"\)', schema):
            app.note_variable(name, "prisma datasource", has_default=False)
    forms = _parses_only_forms(sources)
    for route, handlers in routes:
        app.routes.append(route)
        add_fields(app, route, handlers, known, forms=forms)
    return app


def _parses_only_forms(sources: Sources) -> bool:
    parsers = {
        callee(node)
        for source in sources.values()
        for node in source.nodes
        if node.type == "call_expression"
        and callee(node) in ("urlencoded", "json")
        and re.search("(?i)^$|express|parser", text(part(node, "function", "object")))
    }
    return "urlencoded" in parsers and "json" not in parsers


def _note_listener(app: App, source: Source) -> None:
    for call in (node for node in source.nodes if node.type == "call_expression" and callee(node) == "listen"):
        if app.listener is None:
            given = next(iter(arguments(call)), None)
            number = text(source.defined.get(text(given), given))
            app.listener = source.name
            app.port = int(number) if re.fullmatch("[0-9]{1,5}", number) and 0 < int(number) < 65536 else None


def _note_variables(app: App, source: Source) -> None:
    if "env" not in source.code:
        return
    lines = source.code.split("\n")
    for node in source.nodes:
        if name := _variable_in(node):
            app.note_variable(name, lines[node.start_point[0]], _may_be_unset(node))
        elif node.type == "variable_declarator" and text(part(node, "value")) == "process.env":
            for name, _, member in members(part(node, "name")):
                app.note_variable(name, text(member), has_default(member))
    if "process.env" in source.code:
        for pair in (node for node in source.nodes if node.type == "pair"):
            setting, schema = key(part(pair, "key")), part(pair, "value")
            if setting.isupper() and is_schema(schema):
                app.note_variable(setting, text(pair), is_optional(schema))


def _variable_in(node: Node) -> str | None:
    if node.type == "call_expression" and callee(node) == "env":
        return first_string(node)
    if node.type in ("member_expression", "subscript_expression") and last_name(part(node, "object")) == "env":
        name = last_name(node)
        # A property of another `env` may be a method.
        is_variable = name[:1].isupper() or part(node, "index") or text(part(node, "object")) == "process.env"
        return name if is_variable else None
    return None


def _may_be_unset(node: Node) -> bool:
    """As in `env.X || 1`, `Number(env.X) ?? 1` and `env.X === "on"`."""
    while (parent := node.parent) and parent.type != "binary_expression":
        is_last_argument = parent.type == "arguments" and node == parent.named_children[-1]
        if not (is_last_argument or node.type == "arguments" or parent.type == "parenthesized_expression"):
            return False
        node = parent
    # In `a || env.X || 1`, the default is one level up.
    if parent and node != parent.child_by_field_name("left"):
        return _may_be_unset(parent)
    return text(part(parent, "operator")) in _TOLERATES_UNSET
