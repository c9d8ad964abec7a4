"""Paths into JSON replies."""

import re
from typing import Any

import jmespath
from jmespath.exceptions import JMESPathError
from jmespath.functions import Functions

_PLAIN = re.compile(r"[\w-]+(\.[\w-]+)*")


def pick(path: str, data: Any) -> Any:
    """The value at a dotted path such as `items.0.id`, or of a JMESPath expression. None if absent."""
    if not _PLAIN.fullmatch(path):
        try:
            return jmespath.search(path, data)
        except (ValueError, TypeError, OverflowError):
            # A missing value, as in length(items) before there are any, or one of the wrong type.
            # JMESPath raises its own error, which is a ValueError, for only some of these.
            return None
    for part in path.split("."):
        if isinstance(data, dict):
            data = data.get(part)
        elif isinstance(data, list) and re.fullmatch(r"-?\d+", part) and -len(data) <= int(part) < len(data):
            data = data[int(part)]
        else:
            return None
    return data


def check_path(path: str) -> str:
    if not _PLAIN.fullmatch(path):
        try:
            check_functions(jmespath.compile(path).parsed)
        except (JMESPathError, RecursionError):
            raise ValueError(
                f"{path!r} is not a path. Write one like user.credits or items.0.id, or use JMESPath."
            ) from None
    return path


def check_functions(node: Any) -> None:
    """JMESPath itself notices a wrong call only when data reaches it."""
    if not isinstance(node, dict):
        return
    if node["type"] == "function_expression":
        known = Functions.FUNCTION_TABLE.get(node["value"])
        if known is None:
            raise JMESPathError
        wanted, given = known["signature"], node["children"]
        if len(given) < len(wanted) or (len(given) > len(wanted) and not wanted[-1].get("variadic")):
            raise JMESPathError
    for child in node["children"]:
        check_functions(child)
