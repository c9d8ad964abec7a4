"""Reads Celery's beat schedule."""

import ast
import math
from collections.abc import Iterator

from faultlab.scaffold.commands import import_name
from faultlab.scaffold.local_commands import quoted
from faultlab.scaffold.model import App, Job
from faultlab.scaffold.periods import UNITS, period
from faultlab.scaffold.python_modules import Module, Modules, argument, callee
from faultlab.scaffold.workers import celery_app

_CRONTAB = ("minute", "hour", "day_of_week", "day_of_month", "month_of_year")


def beat_jobs(app: App, modules: Modules) -> Iterator[Job]:
    """Each task runs in the command itself, so that its work is done when the command ends."""
    if (celery := celery_app(app)) is None:
        return
    for file, module in modules.items():
        for task, schedule, given in _entries(app, file, module):
            code = f"from {celery[0]} import {celery[1]} as c; c.loader.import_default_modules(); "
            code += f"c.tasks[{task!r}].apply({given}throw=True)"
            is_plain = not set(code) & set('"$`\\{}')
            run = f'{app.python} -c "{code}"' if is_plain else f"{app.python} -c {quoted(code)}"
            yield Job(task.rpartition(".")[2], run, _seconds(module, schedule), file)


def _entries(app: App, file: str, module: Module) -> Iterator[tuple[str, ast.expr, str]]:
    for node in module.nodes:
        if isinstance(node, ast.Dict):
            entry = {
                key.value: it for key, it in zip(node.keys, node.values, strict=True) if isinstance(key, ast.Constant)
            }
            if "schedule" in entry and isinstance(task := entry.get("task"), ast.Constant):
                given = "".join(f"{key}={ast.unparse(entry[key])}, " for key in ("args", "kwargs") if key in entry)
                yield str(task.value), entry["schedule"], given
        elif isinstance(node, ast.Call) and callee(node) == "add_periodic_task" and len(node.args) > 1:
            signature = node.args[1]
            name = ast.unparse(signature).partition("(")[0].removesuffix(".s").removesuffix(".si").rpartition(".")[2]
            home = next((it.file for it in app.definitions.get(name, ())), file)
            arguments = signature.args if isinstance(signature, ast.Call) else []
            given = f"args=[{', '.join(map(ast.unparse, arguments))}], " if arguments else ""
            yield f"{import_name(app, home)}.{name}", node.args[0], given


def _seconds(module: Module, node: ast.expr) -> int | None:
    node = module.values.get(ast.unparse(node), node)
    if isinstance(node, ast.Call) and callee(node) == "crontab":
        given = [argument(node, index, name) for index, name in enumerate(_CRONTAB)]
        minute, hour, weekday, day, month = (
            ast.unparse(it).strip("'[]()").replace(" ", "") if it else "*" for it in given
        )
        return period(f"{minute} {hour} {day} {month} {weekday}")
    if isinstance(node, ast.Call) and callee(node) == "timedelta":
        parts = [_number(it.value) * UNITS.get((it.arg or "").removesuffix("s"), 0) for it in node.keywords]
        seconds = sum(parts) + sum(_number(it) * UNITS["day"] for it in node.args[:1])
    else:
        seconds = _number(node)
    return math.ceil(seconds) if 0 < seconds < 1e9 else None


def _number(node: ast.expr) -> float:
    match node:
        case ast.Constant(value=int(number) | float(number)):
            return number
        case ast.BinOp(left, ast.Mult(), right):
            return _number(left) * _number(right)
    return 0
