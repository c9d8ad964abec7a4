"""What each JavaScript or TypeScript file defines, imports and exports, and where a name leads."""

import posixpath
import re
from collections import defaultdict

from tree_sitter import Node

from faultlab.scaffold.node_syntax import (
    callee,
    first_string,
    is_function,
    key,
    last_name,
    members,
    parse,
    part,
    string,
    text,
)
from faultlab.scaffold.project import SCRIPTS, Project

MAX_HOPS = 6


class Source:
    def __init__(self, name: str, code: str) -> None:
        self.name = name
        self.code, self.nodes = parse(name, code)
        self.imports: dict[str, tuple[str, str]] = {}
        """Each local name's module, and its name there. A whole module is named `default`."""
        self.exports: set[str] = set()
        self.defined: dict[str, Node] = {}
        """The first value of each variable, function, method and export."""
        self.values: defaultdict[str, list[Node]] = defaultdict(list)
        """All that is given to a variable or a property of that name."""
        for node in self.nodes:
            self._note(node)

    def _note(self, node: Node) -> None:
        match node.type:
            case "function_declaration" | "method_definition":
                self._define(key(part(node, "name")), node)
            case "variable_declarator":
                self._assign(part(node, "name"), part(node, "value"))
            case "assignment_expression":
                self._assign(part(node, "left"), part(node, "right"))
            case "pair" | "field_definition" | "public_field_definition":
                name = part(node, "key") or part(node, "property") or part(node, "name")
                self._define(key(name), part(node, "value"), is_property=True)
            case "import_statement":
                self._note_import(node)
            case "export_statement":
                self._note_export(node)

    def _define(self, name: str, value: Node | None, *, is_property: bool = False) -> None:
        if name and value:
            self.values[name].append(value)
            if not is_property or is_function(value):
                self.defined.setdefault(name, value)

    def _assign(self, target: Node | None, value: Node | None) -> None:
        whole = text(target) == "module.exports"
        name = "default" if whole else last_name(target)
        if found := required(value):
            self.imports |= {variable: (found[0], member) for member, variable, _ in members(target)}
            if name:
                self.imports[name] = found
        owner = last_name(part(target, "object"))
        self._define(name, value, is_property=not whole and part(target, "object") is not None and owner != "exports")

    def _note_import(self, statement: Node) -> None:
        module = string(part(statement, "source")) or ""
        for clause in statement.named_children:
            for each in clause.named_children if clause.type == "import_clause" else ():
                if each.type == "named_imports":
                    self.imports |= {alias: (module, name) for name, alias in _specifiers(each)}
                else:
                    self.imports[text((each.named_children or [each])[0])] = module, "default"
            if clause.type == "import_require_clause":
                self.imports[text(clause.named_children[0])] = string(part(clause, "source")) or "", "default"

    def _note_export(self, statement: Node) -> None:
        module, declared = string(part(statement, "source")), part(statement, "declaration")
        if any(word.type == "default" for word in statement.children):
            self._define("default", declared or part(statement, "value"))
        for each in [declared, *declared.named_children] if declared else ():
            self.exports |= {text(part(each, "name")), *(name for _, name, _ in members(part(each, "name")))}
        for clause in statement.named_children:
            if clause.type == "namespace_export" and module:
                self.imports |= {text(name): (module, "default") for name in clause.named_children}
            for name, alias in _specifiers(clause) if clause.type == "export_clause" else ():
                self.exports.add(alias)
                if module or alias != name:
                    self.imports[alias] = module or f"./{posixpath.basename(self.name)}", name


class Sources(dict[str, Source]):
    def __init__(self, project: Project) -> None:
        super().__init__({name: Source(name, code) for name, code in project.ending(*SCRIPTS).items()})
        self.packages = {*project.listed("dependencies"), *project.listed("devDependencies")}

    def locate(self, source: Source, module: str) -> Source | None:
        """The project's file for an import: a relative one, or one from the root or `src`, as with `@/`."""
        if module.startswith("."):
            paths = [posixpath.normpath(posixpath.join(source.name, "..", module))]
        else:
            paths = [root + re.sub(r"^[@~#]/?", "", module) for root in ("", "src/")] if "/" in module else []
        stems = [path.removesuffix(suffix) for path in paths for suffix in SCRIPTS if path.endswith(suffix)] or paths
        names = (stem + index + suffix for stem in stems for index in ("", "/index") for suffix in SCRIPTS)
        return next((self[name] for name in names if name in self), None)

    def follow(self, source: Source, node: Node) -> tuple[Source, str]:
        """The file that defines `name`, `module.name` or `require("./module").name`, and the name there."""
        if (found := required(node)) and (home := self.locate(source, found[0])):
            return self.trace(home, found[1])
        root = node
        while inner := part(root, "object"):
            root = inner
        return self.trace(source, text(root), "" if root == node else last_name(node))

    def trace(self, source: Source, name: str, member: str = "") -> tuple[Source, str]:
        for _ in range(MAX_HOPS):
            module, exported = source.imports.get(name, ("", ""))
            if not (home := self.locate(source, module)):
                break
            source = home
            name, member = (member, "") if member and exported == "default" else (exported, member)
        return source, member or name


def required(node: Node | None) -> tuple[str, str] | None:
    """The module and the name in `require("module").name`. A module that is called at once counts as itself."""
    name = last_name(node) if part(node, "object") else "default"
    call = part(node, "object") or node
    if callee(part(call, "function")) == "require":
        call = part(call, "function")
    module = first_string(call) if callee(call) == "require" else None
    return (module, name) if module else None


def _specifiers(clause: Node) -> list[tuple[str, str]]:
    """The name and the alias of each in `{ a, b as c }`."""
    return [(key(part(each, "name")), key(part(each, "alias") or part(each, "name"))) for each in clause.named_children]
