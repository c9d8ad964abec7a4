"""Answers the calls that the sandbox leads here, and lets a trial step in between a call and its effect."""

from collections import Counter
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass, field, replace
from typing import Literal

from faultlab.app.sandbox.sandbox import Sandbox
from faultlab.app.services.mailbox import mailbox_of
from faultlab.app.services.outside import mail_apis, telemetry
from faultlab.app.services.outside.answer import Answer
from faultlab.app.services.outside.canned import Canned
from faultlab.app.services.outside.effects import Effects
from faultlab.app.services.outside.server import Server
from faultlab.app.services.outside.unknown import Unknown
from faultlab.app.services.outside.wire import Reply, Request
from faultlab.app.services.service import Service
from faultlab.app.snapshot import Snapshot
from faultlab.manifest.outside import Route


@dataclass(frozen=True)
class OutsideCall:
    route: str
    """As in "POST api.example.com/v1/licences/{id}", the same for every customer."""
    text: str = field(repr=False)
    """URL, headers and body, decoded, to find whom it names. It holds the app's secrets, so it is never stored."""
    keyed: bool
    """Whether it carries an idempotency key that the service honours."""
    offers_key: bool
    """Whether the service is known to honour one."""
    is_mail: bool
    known: bool
    """False if nothing answers it, so that it is refused."""


Gate = Callable[[OutsideCall, Callable[[], bool]], Awaitable[Literal["answer", "error", "drop"]]]


class Outside(Service):
    def __init__(self, sandbox: Sandbox) -> None:
        super().__init__(sandbox)
        self.gate: Gate | None = None
        """Asked about each call but the silent ones. Its second argument makes the call take effect, and says whether
        anything new happened. Then the usual answer is sent, or the service's own 5xx, or the connection is dropped."""
        self._canned = Canned(sandbox.manifest, sandbox.data_dir)
        self._mailbox = mailbox_of(sandbox)
        self._effects = Effects()
        self._unknown = Unknown()
        self._server = Server(self._handle)

    async def start(self) -> dict[str, str]:
        await self._server.open(self.sandbox.outside_socket)
        self.sandbox.cleanup.push_async_callback(self._server.close)
        return {}

    async def reset(self, snapshot: Snapshot) -> None:
        self._effects = Effects()

    def count(self, pattern: str, marks: Iterable[str]) -> int:
        """The calls that took effect, match a `calls` fact's pattern, and name any of the marks."""
        return self._effects.count(Route.parse(pattern), marks)

    @property
    def refused(self) -> Counter[str]:
        """How often each unknown route was called, in all of this copy's life."""
        return self._unknown.counts

    @property
    def failure(self) -> Exception | None:
        """A bug of faultlab's own, met while answering. It must end the run, not pass for a dropped connection."""
        return self._server.failure

    def remarks(self) -> list[str]:
        return [*self._canned.problems.values()]

    async def _handle(self, request: Request) -> Reply | None:
        answer = self._listed(request)
        if answer is None:
            if self._canned.ignores(request.target.host):
                return telemetry.silent_reply(request) or telemetry.OK
            if reply := telemetry.silent_reply(request):
                return reply
            secrets = [*self.sandbox.manifest.app.env.values(), *self.sandbox.values.values()]
            answer = self._unknown.refuse(request.target, secrets)
        return await self._pass_gate(request, answer)

    def _listed(self, request: Request) -> Answer | None:
        canned, mail = self._canned.answer(request), mail_apis.answer(request)
        # Mail is mail, whatever reply the manifest gives it.
        return replace(mail, reply=canned.reply, known=canned.known) if canned and mail else canned or mail

    async def _pass_gate(self, request: Request, answer: Answer) -> Reply | None:
        # A raw message hides its recipients in base64.
        text = " ".join([request.text(), *(address for it in answer.messages for address in it.recipients)])
        reply: Reply | None = None

        def take_effect() -> bool:
            nonlocal reply
            if reply is not None:
                return False
            now = self.sandbox.clock.now()
            replayed = self._effects.replay(request, answer, now)
            reply = replayed or answer.reply
            if replayed or reply.status >= 400:
                return False
            self._effects.add(request, answer, text, now)
            for message in answer.messages:
                self._mailbox.add(message)
            return True

        if self.gate is None:
            take_effect()
            return reply
        call = OutsideCall(answer.route, text, bool(answer.key), answer.offers_key, answer.is_mail, answer.known)
        verdict = await self.gate(call, take_effect)
        return {"answer": reply or answer.reply, "error": answer.unavailable, "drop": None}[verdict]
