"""Measures how well findings name their cause: `python -m tests.causes [--first] [ENVIRONMENT/VARIANT[+VARIANT] ...]`.

Each variant gets a whole sweep, which should give one finding for each planted bug. With --first it stops at the first
finding, which only shows whether the edited function is among the first three places in `code`.
"""

import argparse
import ast
import difflib
import tempfile
from pathlib import Path

from faultlab import environments
from faultlab.benchmark.grading import sweep
from faultlab.benchmark.installing import link_dependencies
from faultlab.benchmark.measuring import SEARCH_SECONDS
from faultlab.engine.options import Options
from faultlab.engine.trace import Frame, Handling
from faultlab.engine.triage.diagnosis.sources import TOP_LEVEL, Sources
from tests.support.apps import swept_environments


def plant(name, bugs, folder):
    environments.export(name, folder)
    for edit in (it for bug in bugs for it in environments.variants(name)[bug].edit):
        text = (folder / edit.file).read_text()
        assert text.count(edit.old) == 1, f"{bugs} edit the same lines"
        (folder / edit.file).write_text(text.replace(edit.old, edit.new))
    link_dependencies(folder)


def edited_functions(name, bugs, folder):
    """Those with a line that differs from the solution's."""
    found = set()
    for file in {it.file for bug in bugs for it in environments.variants(name)[bug].edit}:
        before = (environments.folder_of(name) / environments.SOLUTION / file).read_text().splitlines()
        matcher = difflib.SequenceMatcher(None, before, (folder / file).read_text().splitlines(), autojunk=False)
        changed = [(start, end) for tag, _, _, start, end in matcher.get_opcodes() if tag != "equal"]
        lines = {line for start, end in changed for line in range(start + 1, max(end, start + 1) + 1)}
        found |= {(file, function_at(folder, file, line)) for line in lines}
    return {it for it in found if it[1] != TOP_LEVEL}


def function_at(folder, file, line):
    if file.endswith(".py"):
        nodes = ast.walk(ast.parse((folder / file).read_text()))
        functions = (it for it in nodes if isinstance(it, ast.FunctionDef | ast.AsyncFunctionDef))
        return [TOP_LEVEL, *(it.name for it in functions if it.lineno <= line <= it.end_lineno)][-1]
    (named,) = Sources(folder).named((Handling("", "", {(Frame(file, line, ""),): None}),))
    return next((stack[0].name for stack in named.ran), TOP_LEVEL)


def options_for(variant, first):
    search = SEARCH_SECONDS if variant.search else 0
    return Options(jobs=1, search=search, first=variant.fault if first else None, until_first=first)


def score(report, name, bugs, folder):
    """How many findings there are, and whether the first of them names an edited function."""
    findings = [it for it in report.findings if it.tier == "core"]
    places = {(it.file, it.function) for finding in findings[:1] for it in finding.code[:3]}
    return len(findings), bool(places & edited_functions(name, bugs, folder))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first", action="store_true")
    parser.add_argument("apps", nargs="*")
    arguments = parser.parse_args()
    every = [f"{name}/{bug}" for name in swept_environments() for bug in environments.variants(name)]
    exact = located = 0
    for app in (apps := arguments.apps or every):
        name, _, planted = app.partition("/")
        bugs = planted.split("+")
        variant = environments.variants(name)[bugs[0]]
        with tempfile.TemporaryDirectory() as temporary:
            plant(name, bugs, folder := Path(temporary) / name)
            report = sweep(name, folder, options_for(variant, arguments.first), variant.exercise)
            count, is_located = score(report, name, bugs, folder)
        exact, located = exact + (count == len(bugs)), located + is_located
        print(f"{app}: {count} findings, {'located' if is_located else 'NOT LOCATED'}", flush=True)
    print(
        f"Of {len(apps)}: {located} located" + ("" if arguments.first else f", {exact} with one finding for each bug")
    )


if __name__ == "__main__":
    main()
