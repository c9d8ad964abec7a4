"""The calls that have taken effect: their idempotency keys, and how many name a customer."""

import hashlib
import math
from collections import OrderedDict, deque
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import takewhile

from faultlab.app.services.mailbox import KEY_LIFE
from faultlab.app.services.outside.answer import Answer
from faultlab.app.services.outside.wire import Reply, Request
from faultlab.manifest.outside import Route

MAX_TEXTS = 8 * 1024 * 1024
MAX_KEYS = 10_000
MAX_KEPT_REPLY = 4096
MAX_MARKS = 20_000
_OVERHEAD = 500


@dataclass(frozen=True, slots=True)
class _Call:
    number: int
    target: Route
    text: str


@dataclass(slots=True)
class _Mark:
    """What is known of one mark, so that no call is searched for it twice. It outlasts the calls' texts."""

    searched: int = 0
    named_by: dict[int, Route] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class _Use:
    expires: float
    body: bytes
    reply: Reply | None


class Effects:
    def __init__(self) -> None:
        self._calls: deque[_Call] = deque()
        self._marks: OrderedDict[str, _Mark] = OrderedDict()
        self._keys: OrderedDict[bytes, _Use] = OrderedDict()
        self._size = self._last = 0

    def replay(self, request: Request, answer: Answer, now: float) -> Reply | None:
        """What the service says if the call's key has been used."""
        use = self._keys.get(_scoped_key(answer)) if answer.key else None
        if use is None or use.expires <= now:
            return None
        changed = answer.if_changed if use.body != _digest(request.body) else None
        return changed or answer.if_repeated or use.reply or answer.reply

    def add(self, request: Request, answer: Answer, text: str, now: float) -> None:
        if answer.key:
            reply = answer.reply if len(answer.reply.body) <= MAX_KEPT_REPLY else None
            use = _Use(now + KEY_LIFE if answer.is_mail else math.inf, _digest(request.body), reply)
            self._keys[_scoped_key(answer)] = use
            if len(self._keys) > MAX_KEYS:
                self._keys.popitem(last=False)
        self._last += 1
        self._calls.append(_Call(self._last, request.target, text.lower()))
        self._size += len(self._calls[-1].text) + _OVERHEAD
        while self._size > MAX_TEXTS:
            self._size -= len(self._calls.popleft().text) + _OVERHEAD

    def count(self, route: Route, marks: Iterable[str]) -> int:
        calls = {number: it for mark in marks if mark for number, it in self._named_by(mark.lower()).items()}
        return sum(route.match(target) is not None for target in calls.values())

    def _named_by(self, text: str) -> dict[int, Route]:
        mark = self._marks.setdefault(text, _Mark())
        self._marks.move_to_end(text)
        if len(self._marks) > MAX_MARKS:
            self._marks.popitem(last=False)
        fresh = takewhile(lambda call: call.number > mark.searched, reversed(self._calls))
        mark.named_by |= {call.number: call.target for call in fresh if text in call.text}
        mark.searched = self._last
        return mark.named_by


def _scoped_key(answer: Answer) -> bytes:
    return _digest(f"{answer.route}\n{answer.key}".encode(errors="replace"))


def _digest(data: bytes) -> bytes:
    return hashlib.blake2b(data, digest_size=16).digest()
