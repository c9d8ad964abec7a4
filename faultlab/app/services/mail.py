"""A mail sink that counts what the app sends."""

import asyncio
import email.policy
import logging
import re
import socket
import weakref
from collections import defaultdict
from collections.abc import Awaitable, Callable
from email.parser import BytesHeaderParser
from typing import TYPE_CHECKING

from faultlab.app.sandbox.sandbox import Sandbox
from faultlab.app.services.service import Service
from faultlab.app.snapshot import Snapshot

if TYPE_CHECKING:
    from aiosmtpd.smtp import SMTP, Envelope, Session

MAX_MESSAGE = 32 * 1024 * 1024


class Mail(Service):
    def __init__(self, sandbox: Sandbox) -> None:
        super().__init__(sandbox)
        self.gate: Callable[[str], Awaitable[bool]] | None = None
        """Asked, with the recipient, before a message is accepted. False answers 451."""
        self._subjects: dict[str, list[str]] = defaultdict(list)
        self._sessions: weakref.WeakSet[SMTP] = weakref.WeakSet()

    async def start(self) -> dict[str, str]:
        port = self.sandbox.network.choose_port()
        if self.sandbox.manifest.uses("smtp_port"):
            await self._serve(await self.sandbox.network.listen(port))
        return {"smtp_port": str(port)}

    def count(self, to: str, subject_pattern: str) -> int:
        return sum(bool(re.search(subject_pattern, subject)) for subject in self._subjects.get(to.lower(), ()))

    async def reset(self, snapshot: Snapshot) -> None:
        self._subjects.clear()

    async def _serve(self, listener: socket.socket) -> None:
        from aiosmtpd.smtp import SMTP, AuthResult

        class Lenient(SMTP):
            # Mail services take long lines, so apps send them.
            line_length_limit = MAX_MESSAGE

        def session() -> SMTP:
            smtp = Lenient(
                self,
                hostname="localhost",
                data_size_limit=MAX_MESSAGE,
                enable_SMTPUTF8=True,
                auth_require_tls=False,
                authenticator=lambda *_: AuthResult(success=True),
            )
            self._sessions.add(smtp)
            return smtp

        # Without a handler, its remarks on each login and dropped connection would reach the terminal.
        if not (logger := logging.getLogger("mail.log")).handlers:
            logger.addHandler(logging.NullHandler())
        server = await asyncio.get_running_loop().create_server(session, sock=listener)
        self.sandbox.cleanup.callback(self._close, server)

    def _close(self, server: asyncio.Server) -> None:
        server.close()
        for smtp in list(self._sessions):
            if smtp.transport is not None:
                smtp.transport.close()

    async def handle_DATA(self, server: "SMTP", session: "Session", envelope: "Envelope") -> str:
        recipients = list(dict.fromkeys(recipient.lower() for recipient in envelope.rcpt_tos))
        for recipient in recipients:
            # Shielded, because a gate that kills the app ends this session.
            if self.gate is not None and not await asyncio.shield(self.gate(recipient)):
                return "451 4.3.0 Temporary failure, try again later"
        headers = BytesHeaderParser(policy=email.policy.default).parsebytes(envelope.original_content or b"")
        for recipient in recipients:
            self._subjects[recipient].append(str(headers.get("Subject", "")))
        return "250 OK"
