"""The running app as a task check sees it: its HTTP interface, and Stripe's side of it."""

import itertools
import json
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, TypeVar
from urllib.parse import urlencode

from faultlab.app import Output
from faultlab.engine.profile import AppProfile
from faultlab.engine.trial.app_copy import AppCopy
from faultlab.engine.trial.browser import Cookies, Page
from faultlab.engine.trial.deliveries import Deliveries
from faultlab.engine.trial.state import TrialState
from faultlab.faults.controls import Call, Proceed
from faultlab.manifest import Manifest
from faultlab.testing.background import Background
from faultlab.twin import outside
from faultlab.twin.core import Twin
from faultlab.twin.wire import Reply, Request

P = ParamSpec("P")
T = TypeVar("T")

_COMMAND_SECONDS = 300
_RETRY_ROUNDS = 3


class Site:
    """Checks share one warm app, so each brings customers of its own, or calls `reset`. No fault is injected."""

    copy: AppCopy
    _state: TrialState
    _deliveries: Deliveries

    def __init__(self, manifest: Manifest, background: Background) -> None:
        """Raises AppError."""
        self.folder: Path = manifest.folder
        self.background = background
        self.cookies = Cookies()
        self.calls: list[Request] = []
        """The app's calls to Stripe in this check."""
        self.gaps: list[str] = []
        self._first_made = 0
        self._requests = itertools.count()
        background.run(self._open(manifest))

    async def _open(self, manifest: Manifest) -> None:
        self.copy = await AppCopy.open(self.background.cleanup, manifest)
        self._origin = await self.copy.prepare()
        await self.copy.reset(self._origin)

    def begin(self) -> None:
        """Start a check: a new clock, no cookies, and nothing made or pending."""

        async def begin() -> None:
            await self.copy.revive()
            self._start_clock()
            self.copy.pass_over_events()
            self._state = self.copy.listener = TrialState(self.copy, AppProfile(self.copy.manifest.app.settle_seconds))
            self._state.hooks.call.append(self._note)
            self._deliveries = Deliveries(self._state)
            self._first_made = len(self.copy.twin.created)
            self.copy.used = True

        self.cookies, self.calls = Cookies(), []
        self.background.run(begin())

    def _start_clock(self) -> None:
        self.copy.twin.new_clock(int(time.time()))

    async def _note(self, call: Call, proceed: Proceed) -> Reply | None:
        self.calls.append(call.request)
        return await proceed()

    def reset(self) -> None:
        """Put the app and the twin back as `setup` left them."""
        self.gaps += self.copy.take_gaps()
        self.background.run(self.copy.reset(self._origin, new_twin=True))
        self.begin()

    def restart(self) -> None:
        """Kill the app, and start it again with its data."""
        self.background.run(self.copy.kill())
        self.background.run(self.copy.revive())

    @property
    def values(self) -> Mapping[str, str]:
        """The manifest's placeholders, such as "app_url" and "price.pack"."""
        return self.copy.app.values

    def request(
        self,
        method: str,
        path: str,
        body: Any = None,
        *,
        form: Mapping[str, str] | None = None,
        headers: Mapping[str, str] | None = None,
    ) -> Page:
        """`body` is sent as JSON. Redirects within the app are followed, and one that leaves it is in `url`."""
        content = None if body is None else ("application/json", json.dumps(body))
        if form is not None:
            content = ("application/x-www-form-urlencoded", urlencode(form))

        async def fetch() -> Page:
            async with self._state.exchange(path, None, prefers=next(self._requests)) as instance:
                return await self.copy.browsers[instance].fetch(method, path, self.cookies, headers, content)

        return self.background.run(fetch())

    def json(self, method: str, path: str, body: Any = None, *, headers: Mapping[str, str] | None = None) -> Any:
        """The reply of a request that must succeed."""
        page = self.request(method, path, body, headers=headers)
        assert page.status and page.status < 300, f"{method} {path} answers {page.status}: {page.text[:200]}"
        return page.json() if page.text.strip() else None

    def run(self, command: str) -> Output:
        """Run a command as the manifest's own are run."""
        return self.background.run(self.copy.app.run(command, timeout=_COMMAND_SECONDS))

    def mailed(self, to: str, subject_pattern: str) -> int:
        return self.copy.app.mail.count(to, subject_pattern)

    def act(self, action: Callable[Concatenate[Twin, P], T], *args: P.args, **kwargs: P.kwargs) -> T:
        """Call a function of `twin.outside`, or another that takes the twin, in the twin's own thread."""

        async def act() -> T:
            return action(self.copy.twin, *args, **kwargs)

        return self.background.run(act())

    def stripe(self, method: str, path: str, params: dict[str, Any] | None = None) -> dict[str, Any]:
        """Call the API as from the Dashboard, in the newest version."""
        return self.act(Twin.call, method, path, params)

    def listed(self, kind: str, **filters: Any) -> list[dict[str, Any]]:
        """Every page of a list, such as "refunds" or "checkout/sessions"."""
        found: list[dict[str, Any]] = []
        while True:
            after = {"starting_after": found[-1]["id"]} if found else {}
            page = self.stripe("GET", f"/v1/{kind}", {**filters, "limit": 100, **after})
            found += page["data"]
            if not page["has_more"]:
                return found

    def made(self, kind: str) -> list[dict[str, Any]]:
        """The objects of this kind, such as "checkout.session", made in this check. Oldest first."""

        def made(twin: Twin) -> list[dict[str, Any]]:
            found = map(twin.get, twin.created[self._first_made :])
            return [it for it in found if it and it["object"] == kind]

        return self.act(made)

    def pay(self, id: str, card: str = "pm_card_visa", email: str = "payer@example.com") -> None:
        """Pay a Checkout Session, or confirm an intent, with no browser. A decline is no exception."""
        if id.startswith("cs_"):
            self.act(outside.pay_checkout, id, card, email)
        else:
            self.act(outside.confirm, id, card)

    def advance(self, seconds: int) -> None:
        self.act(lambda twin: twin.advance_to(twin.now + seconds))

    def deliver(self) -> None:
        """Deliver every pending event in order, and try the refused ones again."""

        async def deliver() -> None:
            await self._deliveries.pump()
            for _ in range(_RETRY_ROUNDS):
                await self._deliveries.retry(every=True)
                await self._deliveries.pump()

        self.background.run(deliver())

    def settles(self, read: Callable[[], T], expected: T) -> None:
        """Deliver and poll until `read` gives `expected`. An app may work after it has answered."""
        __tracebackhide__ = True
        deadline = None
        while True:
            self.deliver()
            deadline = deadline or time.monotonic() + self._state.profile.settle
            if (actual := read()) == expected:
                return
            assert time.monotonic() < deadline, f"expected {expected!r}, and read {actual!r}"
            time.sleep(0.05)
