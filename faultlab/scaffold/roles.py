"""Decides which route is the webhook, and which serves each step, by the Stripe calls that it leads to."""

import re
from typing import NamedTuple

from faultlab.scaffold.model import App, Route

_CREATE = r"\s*\.\s*create(_async)?\("
# An app with no SDK names the path.
_PATH = r"""(?<!post\(['"]/)\bv1/(%s)['"`]"""
CHECKOUT = rf"(?i)(checkout\s*\.\s*sessions?|payment_?intents?|stripe\.charges?){_CREATE}"
CHECKOUT += "|" + _PATH % "checkout/sessions|payment_intents"
_SUBSCRIPTION = r"(?i)(stripe\w*(\(\))?|client|v1)\s*\.\s*subscriptions?\s*\.\s*"
VERIFIES = r"(?i)construct_?event|stripe[-_]signature|parse_?(event_?notification|thin_?event)"
_RECURRING = rf"""{_SUBSCRIPTION}create|[mM]ode\W[^\n,]*['"]subscription['"]|mode\W+subscription\b"""
# For each role: what its code must do, and what its path is likely to say.
_SIGNS = {
    "webhook": (VERIFIES, "stripe"),
    "subscribe": (_RECURRING, "checkout|subscri"),
    "buy": (CHECKOUT, "checkout|buy|purchase|pay|order"),
    "refund": (rf"(?i)(stripe\w*(\(\))?|client|v1)\s*\.\s*refunds?{_CREATE}|{_PATH % 'refunds'}", "refund"),
    "cancel": (rf"{_SUBSCRIPTION}(cancel|del)|cancel_at_period_end\W+true", "cancel"),
    "resume": (rf"{_SUBSCRIPTION}resume|cancel_at_period_end\W+false", "resume|reactivate"),
    "change_plan": (rf"{_SUBSCRIPTION}(modify|update)", "change|upgrade|switch|plan"),
    "portal": (rf"(?i)billing_?portal\s*\.\s*sessions?{_CREATE}", "portal"),
}
_SIGNUP = re.compile(r"(?i)/[\w-]*(sign[-_]?up|register|registration)[\w-]*/?$")
_COLLECTION = re.compile(r"(?i)/(create-)?(users?|accounts?|customers?|members?)/?$")
_LOGIN = re.compile(
    r"(?i)/(log[-_]?in|sign[-_]?in|(access-)?token|(?<!checkout/)(?<!portal/)sessions?|authenticate)/?$"
)


class Handler(NamedTuple):
    route: Route
    reach: str


def assign_roles(app: App) -> dict[str, Handler]:
    handlers = [Handler(route, app.reach(route)) for route in app.routes if route.path.isprintable()]
    roles: dict[str, Handler] = {}
    hooks = [each for each in handlers if re.search(VERIFIES, each.reach) or "webhook" in each.route.path.lower()]
    others = [each for each in handlers if each not in hooks]
    for role, (sign, words) in _SIGNS.items():
        pool = [each for each in hooks if each.route.method != "get"] if role == "webhook" else others
        able = [each for each in pool if re.search(sign, each.reach) and _fits(role, each, roles)]
        if able := able or (pool if role == "webhook" else []):
            roles[role] = max(able, key=lambda each: _merit(each.route, sign, words))
    posts = [each for each in others if each.route.method in ("post", "") and each not in roles.values()]
    for role, pattern in (("signup", _SIGNUP), ("signup", _COLLECTION), ("login", _LOGIN)):
        if able := [each for each in posts if pattern.search(each.route.path) and "admin" not in each.route.path]:
            roles.setdefault(role, min(able, key=lambda each: (not each.route.method, "session" in each.route.path)))
    if portal := roles.pop("portal", None):
        roles.setdefault("cancel", portal)
    if "subscribe" not in roles:
        roles = {role: each for role, each in roles.items() if role not in ("cancel", "resume", "change_plan")}
    return roles


def _fits(role: str, handler: Handler, roles: dict[str, Handler]) -> bool:
    if role == "buy":
        if re.search(r"""mode\W[^\n,]*['"]payment['"]|mode\W+payment\b""", handler.reach):
            return True
        return not re.search(rf"""{_RECURRING}|mode\W+setup['"]""", handler.reach)
    if role == "subscribe":
        return bool(re.search(CHECKOUT, handler.reach) or re.search(f"{_SUBSCRIPTION}create", handler.reach))
    if role == "change_plan" and not re.search(r"\bitems\W", handler.reach):
        return False
    return all(handler.route.code != taken.route.code for taken in roles.values())


def _merit(route: Route, sign: str, words: str) -> tuple[bool, ...]:
    return (
        "admin" not in route.path,
        bool(re.search(words, route.path, re.IGNORECASE)),
        route.method not in ("get", ""),
        bool(re.search(sign, route.code)),
    )
