"""The routes that the manifest lists."""

import json
import mimetypes
import secrets
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from faultlab.app.services.outside.answer import Answer
from faultlab.app.services.outside.wire import Reply, Request, json_reply
from faultlab.manifest import Manifest
from faultlab.manifest.outside import DATA_DIR, CannedReply, Route, host_matches

MAX_FILE = 8 * 1024 * 1024
_OWN_HEADERS = ("content-length", "transfer-encoding")


class Canned:
    def __init__(self, manifest: Manifest, data_dir: Path) -> None:
        self._folder, self._data_dir = manifest.folder, data_dir
        routes = (pair for host, table in manifest.outside.items() for pair in table.routes(host))
        self._routes = sorted(routes, key=lambda pair: pair[0].breadth)
        self._ignored = [host for host, table in manifest.outside.items() if table.ignore]
        self.problems: dict[Route, str] = {}

    def ignores(self, host: str) -> bool:
        return any(host_matches(pattern, host) for pattern in self._ignored)

    def answer(self, request: Request) -> Answer | None:
        for route, canned in self._routes:
            if (values := route.match(request.target)) is None:
                continue
            try:
                reply = self._reply(canned, {"unique": secrets.token_hex(8), **values})
            except OSError as error:
                problem = f"{route} was refused, since its file {canned.file} cannot be read: {error.strerror}."
                self.problems[route] = problem
                return Answer(str(route), json_reply(403, {"message": f"faultlab: {problem}"}), known=False)
            key = _key(request)
            return Answer(str(route), reply, key=key, offers_key=key is not None)
        return None

    def _reply(self, canned: CannedReply, values: Mapping[str, str]) -> Reply:
        if canned.file is not None:
            kind, body = mimetypes.guess_type(canned.file)[0] or "application/json", self._read(canned.file)
        elif canned.text is not None:
            kind, body = "text/plain; charset=utf-8", _filled(canned.text, values).encode()
        else:
            value = _filled({} if canned.body is None else canned.body, values)
            kind, body = "application/json", json.dumps(value).encode()
        headers = {name.title(): it for name, it in canned.headers.items() if name.lower() not in _OWN_HEADERS}
        return Reply(canned.status, body, {"Content-Type": kind, **headers})

    def _read(self, name: str) -> bytes:
        """At each call, since `setup` may have made it."""
        folder = (self._data_dir if name.startswith(DATA_DIR) else self._folder).resolve()
        path = (folder / name.removeprefix(DATA_DIR)).resolve()
        # The app can write links there, and must not read through faultlab what its sandbox hides.
        if not path.is_relative_to(folder):
            raise OSError(0, "it is a link to another folder")
        if not path.is_file():
            raise OSError(0, "there is no such file")
        if path.stat().st_size > MAX_FILE:
            raise OSError(0, f"it is over the limit of {MAX_FILE // 2**20} MiB")
        return path.read_bytes()


def _filled(item: Any, values: Mapping[str, str]) -> Any:
    """Any other braces stay as they are."""
    if isinstance(item, dict):
        return {key: _filled(value, values) for key, value in item.items()}
    if isinstance(item, list):
        return [_filled(value, values) for value in item]
    for name, value in values.items() if isinstance(item, str) else ():
        item = item.replace(f"{{{name}}}", value)
    return item


def _key(request: Request) -> str | None:
    """Services spell the header in several ways, and some take the key in the body."""
    keys = [value for name, value in request.headers.items() if "idempoten" in name or name == "paypal-request-id"]
    if b"dempotency" in request.body:
        with suppress(ValueError):
            if isinstance(body := request.json(), dict):
                keys += [str(body.get(name) or "") for name in ("idempotency_key", "idempotencyKey")]
    return next(filter(None, keys), None)
