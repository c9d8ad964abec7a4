"""Puts the shims' marks beside a trial's history, so that each write and call has a place in the app's code."""

import re
from collections import deque
from collections.abc import Awaitable, Callable
from typing import TypeVar

from faultlab.app.processes.marks import Mark, Marks
from faultlab.engine.trace import RECONCILE, Effect, Handling, Stack, Trace, is_sparse
from faultlab.engine.trial.state import TrialState
from graders.history import (
    Called,
    CalledOut,
    Delivered,
    Entry,
    Lifted,
    Mailed,
    Reconciled,
    Requested,
    Struck,
    Visited,
    Wrote,
)

T = TypeVar("T")

_SENDS_KEPT = 50
_MAIL = r"^(rcpt to|sendmail |post /)"


class Tracer:
    def __init__(self, state: TrialState, marks: Marks) -> None:
        self._state, self._marks = state, marks
        self._handlings: list[Handling] = []
        self._open: dict[int, Handling] = {}
        self._ended: Handling | None = None
        self._calls: list[Stack] = []
        """Stripe calls that are not in the history yet. One that a fault holds ends after those made meanwhile."""
        self._uncommitted: list[Effect] = []
        self._left_open: list[Effect] = []
        """Uncommitted as a request ended: rolled back, or else the work of a background thread."""
        self._latest: Stack = ()
        self._sent: deque[Mark] = deque(maxlen=_SENDS_KEPT)
        self._reading_facts = self._lifted = False

    def attach(self) -> None:
        self._marks.take()
        self._state.on_record, self._state.on_exchange = self._on_record, self._on_exchange

    def finish(self) -> Trace:
        self._take()
        self._state.on_record = self._state.on_exchange = None
        return tuple(it for it in self._handlings if it.ran or it.effects or it.amid_facts)

    def apart(self, read: Callable[[], Awaitable[T]]) -> Callable[[], Awaitable[T]]:
        """The code that answers for a fact is no part of the story."""

        async def reading() -> T:
            self._take()
            self._reading_facts = True
            try:
                return await read()
            finally:
                self._take()
                self._reading_facts = False

        return reading

    @property
    def _current(self) -> Handling:
        if self._open:
            return next(reversed(self._open.values()))
        last = next(reversed(self._handlings), None)
        return last if last and not last.cause and last.step == self._state.step else self._begin("")

    def _begin(self, cause: str) -> Handling:
        self._handlings.append(Handling(self._state.step, cause, lifted=self._lifted))
        return self._handlings[-1]

    def _take(self) -> None:
        for mark in self._marks.take():
            self._latest = () if is_sparse(mark.stack[0].file) else mark.stack
            if mark.kind == "send":
                self._sent.append(mark)
            elif mark.kind == "stripe":
                self._calls.append(mark.stack)
            if self._open or not self._reading_facts:
                self._note(mark.stack)
            elif mark.stack not in self._current.amid_facts:
                self._current.amid_facts |= {mark.stack}

    def _note(self, stack: Stack) -> None:
        ran = self._current.ran
        ran[stack] = ran.pop(stack, None)

    def _on_exchange(self, number: int, cause: str | None) -> None:
        self._take()
        if cause is not None:
            self._open[number] = self._begin(cause)
        elif number in self._open:
            self._ended = self._open.pop(number)
            if self._uncommitted and not self._open:
                self._left_open, self._uncommitted = self._uncommitted, []

    def _on_record(self, entry: Entry) -> None:
        self._take()
        match entry:
            case Wrote(moment="write"):
                stack = self._place(rf"^(?!.{{0,12}}\bselect\b).*{re.escape(entry.table)}")
                self._uncommitted.append(self._add(Effect("write", entry.table, entry.nth, stack)))
            case Wrote(moment="commit"):
                self._add(
                    Effect(
                        "commit", entry.table, entry.nth, self._place(rf"^.{{0,8}}commit|^{re.escape(entry.table)}$")
                    )
                )
            case Wrote():
                self._commit(entry.table)
            case Struck(abrupt=True) if self._is_before_commit():
                self._left_open, self._uncommitted = [], []
            case Called() if not entry.for_fact:
                # The SDK's own retries pass the shim only once.
                earlier = (it.stack for it in reversed(self._current.effects) if it.on == entry.route)
                stack = self._calls.pop() if self._calls else next(earlier, self._latest)
                changes = bool(entry.events) or (entry.status == 200 and not entry.route.startswith("GET"))
                self._add(Effect("call", entry.route, entry.nth, stack, changes and not entry.replayed))
            case Called():
                self._calls.clear()
            case CalledOut():
                stack = self._place(rf"^{re.escape(entry.route.partition(' ')[0])} /")
                self._add(Effect("outside", entry.route, entry.nth, stack, not entry.route.startswith("GET")))
            case Mailed():
                self._add(Effect("mail", "", 1, self._place(_MAIL), lasts=True))
            case Delivered() if self._ended:
                self._ended.completes, self._ended.step = entry.completes, entry.step
                self._ended.refused = (entry.status or 500) >= 500
            case Requested() | Visited() if self._ended:
                self._ended.refused = (entry.status or 500) >= 500
            case Reconciled():
                self._current.cause = self._current.cause or RECONCILE
            case Lifted():
                self._lifted = True

    def _commit(self, table: str) -> None:
        """`table` is the first that the transaction wrote."""
        began_since = any(it.on == table for it in self._uncommitted)
        earlier = self._left_open if not began_since and any(it.on == table for it in self._left_open) else []
        for effect in (*earlier, *self._uncommitted):
            effect.lasts = True
        self._left_open, self._uncommitted = [], []

    def _is_before_commit(self) -> bool:
        last = next(reversed(self._state.history), None)
        return isinstance(last, Wrote) and last.moment != "committed"

    def _place(self, pattern: str) -> Stack:
        """Where something was sent from. The very last mark may be another thread's, such as one that polls."""
        sent = next((it for it in reversed(self._sent) if re.search(pattern, it.text, re.I | re.S)), None)
        if sent is None:
            return self._latest
        self._sent.remove(sent)
        return sent.stack

    def _add(self, effect: Effect) -> Effect:
        effect.amid_facts = self._state.reading_facts and not self._open
        self._current.effects.append(effect)
        # Where only a few functions are watched, the latest mark may be long past.
        if effect.stack and self._marks.is_on:
            self._note(effect.stack)
        return effect
