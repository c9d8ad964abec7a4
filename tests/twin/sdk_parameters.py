"""Writes faultlab/twin/parameter_table.py from the types in Stripe's SDKs, which are read as source and never run.

python -m tests.twin.sdk_parameters
"""

import ast
import re
import subprocess
import sys
import textwrap
from collections import defaultdict
from pathlib import Path

from faultlab.app.cache import cache_root
from faultlab.twin.catalog import RESOURCES
from tests.support.installs import ROOT, node_modules

TABLE = ROOT / "faultlab" / "twin" / "parameter_table.py"
# The last of each generation, and previews: an account may have been let into one.
PYTHON = ("8.11.1", "9.12.1", "10.12.1", "11.6.1", "12.5.2", "13.2.1", "14.4.2", "15.6.2", "15.7.0b1")
PYTHON += ("16.1.0", "16.1.0a4", "16.1.0b1", "17.2.0")
# For 2020 to 2023, when stripe-python had no types.
NODE = ("8.90.0", "8.222.0", "11.18.0")
OPEN = "*"
"""A key of a shape whose keys are the caller's own, as in metadata."""
_NODE_NAMES = {"SubscriptionCancelParams": "SubscriptionDeleteParams"}


def general(route):
    return re.sub(r"\{\w+\}", "{}", route)


SERVED = {general(route.name): route.name for resource in RESOURCES for route in resource.routes}


def merge(into, shape):
    for name, inner in shape.items():
        merge(into.setdefault(name, {}), inner)
    return into


def from_python(package):
    """Yields each served route, the name of its parameters' type, and their shape."""
    for file in sorted(package.rglob("_*_service.py")):
        routes = (
            f"{method.upper()} {path}" for method, path in re.findall(r'"(\w+)",\s+"(/v1/[^"]+)"', file.read_text())
        )
        if not any(general(route) in SERVED for route in routes):
            continue
        folder = file.parent.relative_to(package)
        for method in ast.walk(tree := ast.parse(file.read_text())):
            if not isinstance(method, ast.FunctionDef) or not (route := SERVED.get(_route(method))):
                continue
            (annotation,) = (it.annotation for it in [*method.args.args, *method.args.kwonlyargs] if it.arg == "params")
            written = re.search(r"[\w.]+Params", ast.unparse(annotation))[0]
            own = re.sub(r"(?=[A-Z])", "_", written).lower()
            source = tree if "." in written else ast.parse((package / "params" / folder / f"{own}.py").read_text())
            classes = {it.name: it for it in ast.walk(source) if isinstance(it, ast.ClassDef)}
            spaces = [part.title().replace("_", "") for part in folder.parts]
            name = ".".join([*spaces, written.replace("Service.", "")])
            yield route, name, _python_shape(written.split(".")[-1], classes, source)


def _route(method):
    found = re.search(r"_request\('(\w+)', '(/v1/[^']+)'", ast.unparse(method))
    return found and general(f"{found[1].upper()} {found[2]}")


def _python_shape(name, classes, source):
    fields = {it.target.id: it.annotation for it in classes[name].body if isinstance(it, ast.AnnAssign)}
    # A name that Python reserves, such as `from`, is declared in a base class.
    for base in (ast.unparse(it) for it in classes[name].bases if ast.unparse(it).startswith("_")):
        call = next(
            it.value for it in ast.walk(source) if isinstance(it, ast.Assign) and ast.unparse(it.targets[0]) == base
        )
        fields |= {key.value: value for key, value in zip(call.args[1].keys, call.args[1].values, strict=True)}
    shape = {}
    for field, annotation in fields.items():
        words, inner = re.findall(r"\w+", ast.unparse(annotation)), {}
        for word in words:
            if word in classes and "Params" in word:
                merge(inner, _python_shape(word, classes, source))
        shape[field] = {OPEN: inner} if {"Dict", "Any", "UntypedStripeObject"} & set(words) else inner
    return shape


def from_node(package):
    """A function from the name of a type to its shape."""
    interfaces = defaultdict(dict)
    for file in sorted((package / "types").rglob("*.d.ts")):
        text, stack = re.sub(r"/\*.*?\*/|//[^\n]*", "", file.read_text(), flags=re.S), []
        pattern = r"(?:namespace|interface|class|module) +([\w']+)[^{;]*\{|(\w+)\??:((?:[^;{}]|\{[^{}]*\})*);|\{|\}"
        for token in re.finditer(pattern, text):
            if token[2]:
                interfaces[".".join(stack[2:])][token[2]] = token[3]
            elif token[0] == "}":
                del stack[-1:]
            else:
                stack.append(token[1] or "")

    def shape(name):
        found, scope = {}, name.split(".")[:-1]
        for field, written in interfaces.get(name, {}).items():
            inner = {}
            for word in re.findall(r"(?<!['\w])[A-Z][\w.]*", written):
                places = (".".join([*scope[:size], word.removeprefix("Stripe.")]) for size in range(len(scope), -1, -1))
                merge(inner, shape(next((it for it in places if it in interfaces), None) or "?"))
            found[field] = {OPEN: inner} if "[key:" in written or "Metadata" in written else inner
        return found

    return shape


def python_package(version):
    folder = cache_root() / "installs" / f"stripe-source-{version}"
    if not folder.exists():
        install = ["install", "--quiet", "--no-deps", "--no-compile", "--target", folder, f"stripe=={version}"]
        subprocess.run([sys.executable, "-m", "pip", *install], check=True, timeout=600)
    return folder / "stripe"


def shapes():
    found, types = defaultdict(dict), defaultdict(set)
    for version in PYTHON:
        for route, name, shape in from_python(python_package(version)):
            merge(found[route], shape)
            types[route] |= {name, _NODE_NAMES.get(name, name)}
    for version in NODE:
        shape_of = from_node(Path(node_modules({"stripe": version})) / "stripe")
        for route, names in types.items():
            for name in names:
                merge(found[route], shape_of(name))
    return found


def render():
    numbers = {}

    def number(text):
        return numbers.setdefault(text, len(numbers))

    def written(shape):
        return " ".join(f"{name}:{number(written(inner))}" if inner else name for name, inner in sorted(shape.items()))

    routes = [f'    "{route}": {number(written(shape))},' for route, shape in sorted(shapes().items())]
    lines = []
    for text in numbers:
        parts = textwrap.wrap(text, 110, drop_whitespace=False, break_on_hyphens=False) or [""]
        lines.append("\n".join(f'    "{part}"' for part in parts) + ",")
    about = (
        "The names of Stripe's parameters on each served route, in any API version. Generated by "
        f"`python -m tests.twin.sdk_parameters` from stripe-python {', '.join(PYTHON)} and stripe-node "
        f"{', '.join(NODE)}. A route has a place in SHAPES. "
        "`name:N` is a hash whose shape is at place N, and `*` is any key."
    )
    head = ['"""' + textwrap.fill(about, 116), '"""', "", "# fmt: off"]
    return "\n".join([*head, "ROUTES = {", *routes, "}", "", "SHAPES = (", *lines, ")", ""])


if __name__ == "__main__":
    TABLE.write_text(render())
