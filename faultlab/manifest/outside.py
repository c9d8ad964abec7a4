"""`[outside."host"]`: canned replies for the other services that an app calls, and the patterns that name calls."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path, PurePosixPath
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, StrictBool, StrictInt, StrictStr, model_validator

from faultlab.manifest.advice import did_you_mean
from faultlab.manifest.fields import Headers, Json, Words

METHODS = ("GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS")
MAIL_HOSTS = {
    "resend": r"api\.resend\.com",
    "sendgrid": r"api(\.eu)?\.sendgrid\.com",
    "postmark": r"api\.postmarkapp\.com",
    "mailgun": r"api(\.eu)?\.mailgun\.net",
    "brevo": r"api\.(brevo|sendinblue)\.com",
    "ses": r"email(-fips)?\.[a-z0-9-]+\.(amazonaws\.com(\.cn)?|api\.aws)|[\w.-]+\.endpoints\.email\..*amazonaws\.com",
}
"""These are answered with no entry."""
DATA_DIR = "{data_dir}/"

_WILD = re.compile(r"(\*|\{[\w-]+\})")
_HOST = r"(?:\*\.)?[\w-]+(?:\.[\w-]+)*"
_REPLY_KEYS = ("status", "json", "text", "file", "headers")
_EXAMPLE = '"POST /v1/licences" = { status = 201, json = { ok = true } }'


@dataclass(frozen=True)
class Route:
    """A method, a host and a path. In the path `*` and `{name}` stand for one segment, and a last `**` for the rest."""

    method: str
    host: str
    segments: tuple[str, ...]

    @classmethod
    def parse(cls, text: str, host: str = "") -> Self:
        """From a `calls` fact, or from a key under that host."""
        method, target = text.split()
        own_host, _, path = target.partition("/")
        return cls(method, host or own_host, segments_of(path))

    def __str__(self) -> str:
        return f"{self.method} {self.host}/{'/'.join(self.segments)}"

    def match(self, call: "Route") -> dict[str, str] | None:
        """The values of the path's names, if the call is one of this route's."""
        wanted, given = self.segments, call.segments
        if wanted[-1:] == ("**",):
            wanted, given = wanted[:-1], given[: len(wanted) - 1]
        if self.method != call.method or not host_matches(self.host, call.host) or len(wanted) != len(given):
            return None
        values: dict[str, str] = {}
        for pattern, segment in zip(wanted, given, strict=True):
            if (found := _match_segment(pattern, segment)) is None:
                return None
            values |= found
        return values

    def overlaps(self, other: "Route") -> bool:
        """Whether some call belongs to both."""
        hosts = host_matches(self.host, other.host) or host_matches(other.host, self.host)
        if self.method != other.method or not hosts:
            return False
        for mine, theirs in zip((*self.segments, None), (*other.segments, None), strict=False):
            if "**" in (mine, theirs) or mine is None or theirs is None:
                return "**" in (mine, theirs) or mine == theirs
            if _match_segment(mine, theirs) is None and _match_segment(theirs, mine) is None:
                return False
        return True

    @property
    def breadth(self) -> tuple[Any, ...]:
        """Of the routes that match a call, the least broad answers it."""
        wild = [2 if it == "**" else bool(_WILD.search(it)) for it in self.segments]
        return self.host.startswith("*"), -len(self.host), wild


def segments_of(path: str) -> tuple[str, ...]:
    return tuple(filter(None, path.split("/")))


def host_matches(pattern: str, host: str) -> bool:
    return host.endswith(pattern[1:]) if pattern.startswith("*.") else host == pattern


def _match_segment(pattern: str, segment: str) -> dict[str, str] | None:
    regex, names = _compiled(pattern)
    found = regex.fullmatch(segment)
    return None if found is None else {name: it for name, it in zip(names, found.groups(), strict=True) if name}


@lru_cache(maxsize=1024)
def _compiled(pattern: str) -> tuple[re.Pattern[str], list[str]]:
    parts = _WILD.split(pattern)
    regex = "".join("(.+)" if index % 2 else re.escape(part) for index, part in enumerate(parts))
    return re.compile(regex, re.DOTALL), [part[1:-1] for part in parts[1::2]]


def _checked(text: str, *, with_host: bool) -> str:
    """In its one spelling: an upper-case method, a lower-case host, and no scheme, port or query."""
    example = "POST api.example.com/v1/licences" if with_host else "POST /v1/licences"
    host = rf"(?:https?://)?({_HOST})(?::\d+)?" if with_host else "()(?=/)"
    found = re.fullmatch(rf"\s*([A-Za-z]+)\s+{host}(/[^\s?#]*)?(?:\?\S*)?\s*", text)
    if not found:
        parts = "a method, a host and a path" if with_host else "a method and a path"
        raise ValueError(f'{text!r} is not a route. Write {parts}, as in "{example}".')
    method, segments = found[1].upper(), segments_of(found[3] or "")
    if method not in METHODS:
        raise ValueError(f"{text!r} has no HTTP method. Start it with one of {', '.join(METHODS)}.")
    if any("**" in it for it in segments[:-1]) or any("**" in it and it != "**" for it in segments):
        raise ValueError(f"{text!r} has ** inside it. That stands for the rest of a path; write * for one segment.")
    if any(re.search("[{}]", _WILD.sub("", it)) or len(_WILD.findall(it)) > 2 for it in segments):
        raise ValueError(f"{text!r} has a segment that cannot be read. Write a part that varies as {{id}} or *.")
    if any(re.fullmatch(r":\w+|<[\w:]+>", it) for it in segments):
        raise ValueError(f"{text!r} would match only that very text. Write a part that varies as {{id}} or *.")
    return f"{method} {found[2].lower()}/{'/'.join(segments)}"


def _file(value: str) -> str:
    path = PurePosixPath(value.removeprefix(DATA_DIR))
    if path.is_absolute() or ".." in path.parts:
        raise ValueError(f"{value!r} is outside the app. Name a file in the manifest's folder, or in {{data_dir}}.")
    return value


CallPattern = Annotated[Words, AfterValidator(lambda text: _checked(text, with_host=True))]


class CannedReply(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    status: Annotated[StrictInt, Field(ge=200, le=599)] = 200
    body: Json = Field(default=None, alias="json")
    text: StrictStr | None = None
    file: Annotated[Words, AfterValidator(_file)] | None = None
    headers: Headers = {}

    @model_validator(mode="before")
    @classmethod
    def _check(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            raise ValueError("must be a table, as in { status = 201, json = { ok = true } }. {} answers 200.")
        if unknown := [key for key in given if key not in _REPLY_KEYS]:
            raise ValueError(f"has the unknown key {unknown[0]}. {did_you_mean(unknown[0], _REPLY_KEYS)}")
        if len(bodies := [key for key in ("json", "text", "file") if given.get(key) is not None]) > 1:
            raise ValueError(f"has {' and '.join(bodies)}. Keep one of them.")
        return given


class OutsideHost(BaseModel):
    """Every key but `ignore` is a route."""

    model_config = ConfigDict(frozen=True, extra="allow")

    __pydantic_extra__: dict[str, CannedReply] = Field(init=False)
    ignore: StrictBool = False

    def routes(self, host: str) -> Iterator[tuple[Route, CannedReply]]:
        return ((Route.parse(key, host), reply) for key, reply in self.__pydantic_extra__.items())

    @model_validator(mode="before")
    @classmethod
    def _check(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            raise ValueError(f'must be a table. Write [outside."api.example.com"], and under it {_EXAMPLE}.')
        if not given:
            raise ValueError(f"is empty. Add ignore = true, or a route such as {_EXAMPLE}.")
        table: dict[str, Any] = {}
        for key, value in given.items():
            if key != "ignore" and re.fullmatch(r"[\w-]+", key):
                if isinstance(value, dict) and key not in (*_REPLY_KEYS, *METHODS):
                    raise ValueError('needs quotes round a host that has dots, as in [outside."api.example.com"].')
                raise ValueError(f"has the unknown key {key}. Write ignore = true, or a route such as {_EXAMPLE}.")
            spelled = key if key == "ignore" else _checked(key, with_host=False)
            if any(_WILD.sub("*", it) == _WILD.sub("*", spelled) for it in table):
                raise ValueError(f"has {spelled!r} twice, since queries and the names of ids do not count. Keep one.")
            table[spelled] = value
        return table


def mistakes(
    hosts: Mapping[str, OutsideHost], calls: Mapping[str, str], folder: Path, *, builds: bool
) -> Iterator[tuple[str, str]]:
    """Those that show only across tables. `calls` has each such fact's pattern, and a `build` may yet make a file."""
    replies = dict(pair for host, table in hosts.items() for pair in table.routes(host))
    for host in hosts:
        if re.fullmatch(r"(\*|api|files|connect|meter-events)\.stripe\.com", host):
            yield f"outside.{host}", "is Stripe's, and the twin answers there. Remove this table."
    for route, reply in replies.items():
        if reply.file and not (builds or reply.file.startswith(DATA_DIR) or _is_file(folder / reply.file)):
            mend = "If `setup` makes it, have that write to {data_dir}."
            place = f"outside.{route.host}.{route.method} /{'/'.join(route.segments)}.file"
            yield place, f"there is no file {reply.file!r} in the manifest's folder. {mend}"
    for name, pattern in calls.items():
        wanted = Route.parse(pattern)
        statuses = [reply.status for route, reply in replies.items() if route.overlaps(wanted)]
        if statuses and min(statuses) >= 400:
            yield f"facts.{name}.calls", f"that route answers {min(statuses)}, so no call takes effect. Change it."
        elif not statuses and not any(re.fullmatch(it, wanted.host) for it in MAIL_HOSTS.values()):
            line = f'"{wanted.method} /{"/".join(wanted.segments)}" = {{ status = 200, json = {{}} }}'
            near = [str(route) for route in replies if route.host == wanted.host]
            known = f" The routes there are: {', '.join(near)}." if near else ""
            yield f"facts.{name}.calls", f'no route answers that. Under [outside."{wanted.host}"], add {line}.{known}'


def _is_file(path: Path) -> bool:
    try:
        return path.is_file()
    except OSError:
        return False
