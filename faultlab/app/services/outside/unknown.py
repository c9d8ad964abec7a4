"""Calls that nothing answers: they are refused at once, counted, and reported with the lines that would answer them."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping

from faultlab.app.services.outside.answer import Answer
from faultlab.app.services.outside.wire import json_reply
from faultlab.manifest.outside import METHODS, Route

MAX_ROUTES = 200
MAX_SEGMENTS = 10
SHOWN_HOSTS, SHOWN_ROUTES = 10, 8
_NAMELESS = "unnamed.invalid"
# A path may hold a token, as a chat webhook's does, or a customer's id. Only words and versions are shown.
_WORD = r"(?:(?![a-f]{7})[a-z]{1,16}(?:[A-Z][a-z]{2,15}){0,3}|(?:[A-Z][a-z]{2,15}){1,3})"
_PLAIN = re.compile(
    rf"\.?{_WORD}(?:[-_.:]{_WORD}){{0,3}}|oauth2|v\d{{1,2}}(?:\.\d|[a-z]{{4,5}}\d?)?|\d\.\d|20\d\d(?:-\d\d){{2}}"
)


class Unknown:
    def __init__(self) -> None:
        self.counts: Counter[str] = Counter()

    def refuse(self, target: Route, secrets: Iterable[str]) -> Answer:
        route = _without_secrets(target, [it for it in secrets if len(it) >= 8])
        if str(route) not in self.counts and len(self.counts) >= MAX_ROUTES:
            is_listed = any(Route.parse(it).host == route.host for it in self.counts)
            route = Route(route.method, route.host if is_listed else _NAMELESS, ("**",))
        self.counts[str(route)] += 1
        message = f'faultlab has no reply for {route}. Add one to the manifest, under [outside."{route.host}"].'
        # SDKs retry a 5xx, a 429 and a lost connection, and an app may take a 404 to mean "none yet".
        return Answer(str(route), json_reply(403, {"message": message}), known=False)


def describe_unknown(counts: Mapping[str, int]) -> list[str]:
    """A remark for each host, from how often each route was called. Those of several copies may be added up first."""
    hosts: dict[str, Counter[Route]] = defaultdict(Counter)
    for text, count in counts.items():
        route = Route.parse(text)
        hosts[route.host][route] += count
    remarks = []
    for host, routes in sorted(hosts.items(), key=lambda pair: (-pair[1].total(), pair[0]))[:SHOWN_HOSTS]:
        times = "once" if routes.total() == 1 else f"{routes.total()} times"
        lines = [
            f"The app called {host} {times} and was refused, since the manifest has no reply for that. "
            "Paste this, with the JSON that the app reads. If the calls do not matter, write ignore = true instead.",
            f'[outside."{host}"]',
        ]
        for route, _ in routes.most_common(SHOWN_ROUTES):
            lines.append(f'"{route.method} /{"/".join(route.segments)}" = {{ status = 200, json = {{}} }}')
        remarks.append("\n".join(lines))
    if len(hosts) > SHOWN_HOSTS:
        remarks.append(f"The app called {len(hosts) - SHOWN_HOSTS} more hosts that the manifest has no reply for.")
    return remarks


def _without_secrets(target: Route, secrets: list[str]) -> Route:
    is_named = len(target.host) < 254 and re.fullmatch(r"[a-z0-9_-]+(\.[a-z0-9_-]+)*", target.host)
    segments = [
        it if _PLAIN.fullmatch(it) and not any(secret in it for secret in secrets) else "{id}"
        for it in target.segments[:MAX_SEGMENTS]
    ]
    rest = ["**"] if len(target.segments) > MAX_SEGMENTS else []
    method = target.method if target.method in METHODS else "GET"
    return Route(method, target.host if is_named else _NAMELESS, (*segments, *rest))
