"""What black-box tests can make the customer, the bank and Stripe do. environments/TESTS.md describes it.

It is served where the agent works and where its tests run, and never beside an app that is being graded.
"""

import asyncio
import inspect
import re
import time
from collections.abc import Callable, Mapping
from fnmatch import fnmatchcase
from typing import Annotated, Any

from aiohttp import web
from pydantic import Field, validate_call

from faultlab.agents.stripe_faults import FaultSchedule, StripeFault, answer_with
from faultlab.app import AppError
from faultlab.engine.trial.app_copy import AppCopy
from faultlab.engine.trial.customer import Inbox
from faultlab.engine.trial.endpoints import Endpoint
from faultlab.manifest import Manifest, Unfilled, fill
from faultlab.twin import late, outside
from faultlab.twin.errors import StripeError
from faultlab.twin.wire import Reply, Request
from webhook_replayer.delivery import encode, post
from webhook_replayer.signing import sign

_COMMAND_SECONDS = 300
_MOST_DELIVERIES = 1000
_MOST_ADVANCE = 5 * 366 * 86400
_OUTSIDE: dict[str, Callable[..., str | None]] = {
    "authenticate": outside.authenticate,
    "finish_delayed": outside.finish_delayed,
    "fail_refund": outside.fail_refund,
    "open_dispute": outside.open_dispute,
    "close_dispute": outside.close_dispute,
    "set_declining": outside.set_declining,
}
_OWN = ("pay", "advance", "events", "deliver", "fail", "restart", "run", "mail")


class Controls:
    """The app copy's listener, so every call to the twin passes here."""

    def __init__(self, copy: AppCopy, manifests: Mapping[str, Manifest], schedule: FaultSchedule | None = None) -> None:
        self._copy, self._manifests, self._schedule = copy, manifests, schedule
        self.begin()

    def begin(self) -> None:
        """With nothing pending, and a clock that follows the wall's. What `setup` began goes on."""
        self.inbox: Inbox = []
        self._seen: dict[str, list[tuple[Endpoint, dict[str, Any]]]] = {}
        self._pending: list[str] = []
        self._failures: list[tuple[str, StripeFault]] = []
        self._ahead = 0
        self._tick()
        self._copy.pass_over_events()
        self._copy.listener = self

    async def on_call(self, request: Request) -> Reply | None:
        self._tick()
        route = self._copy.twin.route_of(request)
        if asked := next((it for it in self._failures if fnmatchcase(route, it[0])), None):
            self._failures.remove(asked)
            return answer_with(asked[1], self._copy, request)
        return self._schedule.answer(self._copy, request) if self._schedule else self._copy.execute(request)

    async def answer(self, request: web.BaseRequest) -> web.Response:
        name = request.path.strip("/")
        if request.method != "POST" or name not in (*_OWN, *_OUTSIDE):
            return web.json_response({"error": f"POST to one of: {', '.join([*_OWN, *_OUTSIDE])}."}, status=404)
        self._tick()
        try:
            fields = await request.json() if await request.read() else {}
            if name in _OUTSIDE:
                result = {"id": self._outside(_OUTSIDE[name], fields)}
            else:
                result = validate_call(getattr(self, name))(**fields)
            return web.json_response(await result if inspect.isawaitable(result) else result)
        except (StripeError, ValueError, TypeError) as error:
            return web.json_response({"error": str(error)}, status=400)
        except Unfilled as error:
            return web.json_response({"error": f"Give {error.name} under values."}, status=400)
        except AppError as error:
            return web.json_response({"error": f"{error.message}\n{error.output}"}, status=500)

    def _outside(self, action: Callable[..., str | None], fields: dict[str, Any]) -> str | None:
        wanted = list(inspect.signature(action).parameters.values())[1:]
        if fields.keys() != {it.name for it in wanted} or any(
            type(fields[it.name]) is not it.annotation for it in wanted
        ):
            raise ValueError(f"Give {', '.join(map(str, wanted))}.")
        return action(self._copy.twin, **fields)

    def _tick(self) -> None:
        self._copy.twin.advance_to(int(time.time()) + self._ahead)

    def pay(self, id: str, card: str = "pm_card_visa", email: str = "payer@example.com") -> dict[str, Any]:
        twin = self._copy.twin
        if id.startswith("cs_"):
            outside.pay_checkout(twin, id, card, email)
        else:
            outside.confirm(twin, outside.intent_of(twin, id) or id, card)
        return {"intent_id": outside.intent_of(twin, id)}

    def advance(self, seconds: Annotated[int, Field(ge=0, le=_MOST_ADVANCE)]) -> dict[str, Any]:
        self._ahead += seconds
        self._tick()
        return {"now": self._copy.twin.now}

    def events(self) -> dict[str, Any]:
        """Takes them, so that the test decides what becomes of them."""
        return {"events": [self._seen[id][0][1] for id in self._take()]}

    def _take(self) -> list[str]:
        copy = self._copy
        late.catch_up(copy.twin)
        copy.sync()
        for event, _ in self.inbox:
            for endpoint in copy.endpoints.values():
                for payload in copy.payloads(endpoint, event):
                    if payload["id"] not in self._seen:
                        self._pending.append(payload["id"])
                    self._seen.setdefault(payload["id"], []).append((endpoint, payload))
                    if payload["id"] == event.id:
                        copy.twin.mark_delivery(event.id, False)
        self.inbox.clear()
        taken, self._pending = self._pending, []
        return taken

    async def deliver(
        self, ids: Annotated[list[str], Field(max_length=_MOST_DELIVERIES)] | None = None, together: bool = False
    ) -> dict[str, Any]:
        if unknown := set(ids or ()) - self._seen.keys():
            raise ValueError(f"{min(unknown)} is not an event that /events or /deliver has named.")
        done: list[dict[str, Any]] = []
        batch = self._take() if ids is None else ids
        while batch:
            sends = map(self._send, batch)
            done += await asyncio.gather(*sends) if together else [await it for it in sends]
            # A handler may cause more events.
            batch = self._take() if ids is None and len(done) < _MOST_DELIVERIES else []
        self._pending[:0] = [it["id"] for it in done if ids is None and not it["accepted"]]
        return {"deliveries": done}

    async def _send(self, id: str) -> dict[str, Any]:
        """To each endpoint that listens. The answer is the first refusal, if there is one."""
        copy, values, answers = self._copy, self._copy.app.values, []
        for endpoint, payload in self._seen[id]:
            url, body = values["app_url"] + fill(endpoint.path, values), encode(payload)
            answers.append(await post(copy.webhook_sessions[0], url, body, sign(body, endpoint.secret), copy.timeout))
        answer = min(answers, key=lambda it: it.accepted)
        if answer.accepted:
            copy.twin.mark_delivery(id, True)
        return {"id": id, "type": payload["type"], "status": answer.status, "accepted": answer.accepted}

    def fail(self, route: str, how: StripeFault, times: Annotated[int, Field(ge=0, le=1000)] = 1) -> dict[str, Any]:
        self._failures = [it for it in self._failures if it[0] != route] + [(route, how)] * times
        return {}

    async def restart(self) -> dict[str, Any]:
        try:
            await self._copy.kill()
            await self._copy.revive()
        finally:
            # The copy passes calls to its listener only while it takes the app to be running.
            self._copy.running = True
        return {}

    async def run(
        self, key: str, manifest: str = "faultlab.toml", values: dict[str, str | int] | None = None
    ) -> dict[str, Any]:
        """Only the manifests' own commands. Any other could read the reference app."""
        commands = _commands(self._manifests[manifest]) if manifest in self._manifests else {}
        if key not in commands:
            raise ValueError(f"{manifest} has no command under {key}. It has: {', '.join(commands) or 'none'}.")
        app = self._copy.app
        output = await app.run(commands[key], {**(values or {}), **app.values}, timeout=_COMMAND_SECONDS)
        return {"status": output.status, "stdout": output.stdout, "stderr": output.stderr}

    def mail(self, to: str, subject: str = "") -> dict[str, Any]:
        return {"count": self._copy.app.mail.count(to, re.escape(subject))}


def _commands(manifest: Manifest) -> dict[str, str]:
    found = {key: getattr(table, "run", None) for key, table in manifest.tables()}
    found |= {"app.setup": manifest.app.setup, "app.reconcile": manifest.app.reconcile}
    return {key: command for key, command in found.items() if command}
