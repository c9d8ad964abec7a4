"""A mail sink that counts what the app sends. This part speaks SMTP; mail services' APIs feed the same mailbox."""

import asyncio
import logging
import re
import socket
import weakref
from collections.abc import Awaitable, Callable, Iterable
from functools import partial
from typing import TYPE_CHECKING

from faultlab.app.sandbox.network import dial_host, listen_on_host, port_of
from faultlab.app.sandbox.sandbox import Sandbox
from faultlab.app.services.mailbox import KEY_LIFE, Message, mailbox_of, read_mime
from faultlab.app.services.service import Service
from faultlab.app.snapshot import Snapshot

if TYPE_CHECKING:
    from aiosmtpd.smtp import SMTP, Envelope, Session

MAX_MESSAGE = 32 * 1024 * 1024
PLAIN_PORTS = (25, 587, 1025, 2525, 2587)
TLS_PORTS = (465, 2465)
# Closing an idle connection under a pool's feet would be a fault that nobody planned.
_IDLE_SECONDS = 24 * 3600


class Mail(Service):
    def __init__(self, sandbox: Sandbox) -> None:
        super().__init__(sandbox)
        self.gate: Callable[[str], Awaitable[bool]] | None = None
        """Asked, with the recipient, before a message is accepted by SMTP. False answers 451."""
        self._mailbox = mailbox_of(sandbox)
        self._keys_expire: dict[str, float] = {}
        self._sessions: weakref.WeakSet[SMTP] = weakref.WeakSet()

    async def start(self) -> dict[str, str]:
        ports = {name: self.sandbox.network.choose_port() for name in ("smtp", "smtps")}
        for name, usual in (("smtp", PLAIN_PORTS), ("smtps", TLS_PORTS)):
            listener = self.sandbox.cleanup.enter_context(listen_on_host())
            await self._serve(listener, tls_at_once=name == "smtps")
            await self.sandbox.serve(name, ports[name], self._free(usual), partial(dial_host, port_of(listener)))
        return {"smtp_port": str(ports["smtp"])}

    def count(self, to: str, subject_pattern: str) -> int:
        return self._mailbox.count(to, subject_pattern)

    def recent(self, to: str) -> list[Message]:
        """Newest first, with their bodies."""
        return self._mailbox.recent(to)

    def remarks(self) -> list[str]:
        patterns = [fact.mail for fact in self.sandbox.manifest.facts.values() if fact.mail is not None]
        return [
            f"The app sent mail whose subject is stored at its mail service. To a `mail` fact, that subject is {it!r}."
            for it in sorted(self._mailbox.templates)
            if patterns and not any(re.search(pattern, it) for pattern in patterns)
        ]

    async def reset(self, snapshot: Snapshot) -> None:
        self._mailbox.clear()
        self._keys_expire.clear()

    def _free(self, ports: Iterable[int]) -> tuple[int, ...]:
        """Without those that the app's commands name, as when one of them runs a mail catcher."""
        app = self.sandbox.manifest.app
        named = re.findall(r"\w+", " ".join([app.start or "", *app.worker]))
        return tuple(port for port in ports if str(port) not in named)

    async def _serve(self, listener: socket.socket, *, tls_at_once: bool) -> None:
        tls = self.sandbox.authority.server_context()

        def session() -> "SMTP":
            from aiosmtpd.smtp import SMTP, AuthResult

            class Lenient(SMTP):
                # Mail services take long lines, so apps send them.
                line_length_limit = MAX_MESSAGE

            smtp = Lenient(
                self,
                hostname="localhost",
                data_size_limit=MAX_MESSAGE,
                enable_SMTPUTF8=True,
                timeout=_IDLE_SECONDS,
                tls_context=None if tls_at_once else tls,
                auth_require_tls=False,
                authenticator=lambda *_: AuthResult(success=True),
            )
            self._sessions.add(smtp)
            return smtp

        # Without a handler, its remarks on each login and dropped connection would reach the terminal.
        if not (logger := logging.getLogger("mail.log")).handlers:
            logger.addHandler(logging.NullHandler())
        loop = asyncio.get_running_loop()
        server = await loop.create_server(session, sock=listener, ssl=tls if tls_at_once else None)
        self.sandbox.cleanup.callback(self._close, server)

    def _close(self, server: asyncio.Server) -> None:
        server.close()
        for smtp in list(self._sessions):
            if smtp.transport is not None:
                smtp.transport.abort()  # type: ignore[attr-defined]

    async def handle_DATA(self, server: "SMTP", session: "Session", envelope: "Envelope") -> str:
        message, key = read_mime(envelope.original_content or b"", envelope.rcpt_tos)
        for recipient in message.recipients:
            # Shielded, because a gate that kills the app ends this session.
            if self.gate is not None and not await asyncio.shield(self.gate(recipient)):
                return "451 4.3.0 Temporary failure, try again later"
        now = self.sandbox.clock.now()
        if key is None or self._keys_expire.get(key, now) <= now:
            self._mailbox.add(message)
            self._keys_expire |= {key: now + KEY_LIFE} if key else {}
        return "250 OK"
