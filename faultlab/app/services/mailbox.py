"""The mail that one copy of the app has sent, by SMTP or through a mail service's API."""

import email.policy
import re
from collections import defaultdict, deque
from collections.abc import Iterable
from dataclasses import dataclass
from email.parser import BytesParser
from email.utils import getaddresses
from weakref import WeakKeyDictionary

from faultlab.app.sandbox.sandbox import Sandbox

MAX_BODY = 256 * 1024
MAX_BODIES = 4 * 1024 * 1024
MAX_SUBJECT = 1000
KEY_LIFE = 4 * 86_400
"""For a mail's idempotency key. Longer than Stripe retries an event, and shorter than a billing period."""


@dataclass(frozen=True)
class Message:
    recipients: tuple[str, ...]
    """Bare addresses, in lower case: to, cc and bcc."""
    subject: str
    body: str
    template: str = ""
    """The name of a stored template, if that is where the real subject is."""
    number: int = 0
    """Its place in the mailbox."""


def addresses(fields: Iterable[str]) -> tuple[str, ...]:
    """From fields such as `Ann <ann@example.com>, bob@example.com`."""
    # One at a time, since a single field that it cannot read makes the parser drop them all.
    found = (address for field in fields for _, address in getaddresses([field.strip(", ")]))
    return tuple(dict.fromkeys(address.lower() for address in found if "@" in address))


def read_mime(raw: bytes, recipients: Iterable[str] = ()) -> tuple[Message, str | None]:
    """The message, for its envelope's recipients or else its headers', and the idempotency key that Resend reads."""
    # This policy takes malformed headers without raising.
    parsed = BytesParser(policy=email.policy.compat32).parsebytes(raw)
    fields = {name.lower(): value for name, value in parsed.raw_items()}
    texts = []
    for part in parsed.walk():
        if part.get_content_maintype() == "text" and isinstance(content := part.get_payload(decode=True), bytes):
            texts.append(content[:MAX_BODY].decode(errors="replace"))
    subject = str(email.policy.default.header_fetch_parse("Subject", fields.get("subject", "")))
    to = addresses(recipients) or addresses(fields.get(name, "") for name in ("to", "cc", "bcc"))
    return Message(to, subject, "\n".join(texts)), fields.get("resend-idempotency-key")


class Mailbox:
    def __init__(self) -> None:
        self._subjects: dict[str, list[str]] = defaultdict(list)
        self._recent: deque[Message] = deque()
        self._size = self._last = 0
        self.templates: set[str] = set()

    def add(self, message: Message) -> None:
        subject = message.subject or message.template
        self._last += 1
        kept = Message(message.recipients, subject[:MAX_SUBJECT], message.body[:MAX_BODY], number=self._last)
        for recipient in kept.recipients:
            self._subjects[recipient].append(kept.subject)
        if not message.subject and message.template and len(self.templates) < 20:
            self.templates.add(kept.subject)
        self._recent.append(kept)
        self._size += len(kept.body) + MAX_SUBJECT
        while self._size > MAX_BODIES:
            self._size -= len(self._recent.popleft().body) + MAX_SUBJECT

    def count(self, to: str, subject_pattern: str) -> int:
        return sum(bool(re.search(subject_pattern, subject)) for subject in self._subjects.get(to.lower(), ()))

    def recent(self, to: str) -> list[Message]:
        """Newest first."""
        return [message for message in reversed(self._recent) if to.lower() in message.recipients]

    def clear(self) -> None:
        self._subjects.clear()
        self._recent.clear()
        self._size = 0


_mailboxes: WeakKeyDictionary[Sandbox, Mailbox] = WeakKeyDictionary()


def mailbox_of(sandbox: Sandbox) -> Mailbox:
    """The one that its services share."""
    return _mailboxes.setdefault(sandbox, Mailbox())
