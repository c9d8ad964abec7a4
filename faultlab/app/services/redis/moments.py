"""Tells the writes at which a fault may strike from idle chatter, and names them."""

import hashlib
import itertools
import re
import time
from collections.abc import Sequence

from faultlab.app.services.redis import libraries
from faultlab.app.services.redis.libraries import Write
from faultlab.app.services.redis.names import family
from faultlab.app.services.redis.resp import Command, Refusal
from faultlab.app.services.redis.server import Server, Traits

_SCRIPTS = (b"EVAL", b"EVALSHA", b"FCALL")
# Workers poll with these, and no worker survives losing the reply.
_TAKES = re.compile(rb"B?(?:[LR]POP|LMPOP|RPOPLPUSH|LMOVE|ZPOPM..|ZMPOP)|SPOP|XREADGROUP|X(?:AUTO)?CLAIM|XGROUP")
_RENEWS = re.compile(rb"P?EXPIRE(?:AT)?|GETEX")
_HEARTBEAT = re.compile(rb"(?i)heart[_-]?beat|health[_-]?check|keep[_-]?alive")
_CALLED = re.compile(rb"""redis\.p?call\b(?:\s*\(\s*["'](\w+)["'])?""")
_NEED_THEIR_KEY = (b"DEL", b"UNLINK", b"GETDEL", b"HDEL", b"SREM", b"ZREM", b"LREM", b"LTRIM", b"XTRIM", b"XDEL")
# Where the word is that, with the key, says what is overwritten.
_OVERWRITES = {b"SET": 1, b"SETEX": 1, b"PSETEX": 1, b"HSET": 2, b"HMSET": 2, b"ZADD": -1}
_STEADY_BEATS = 4
_MOST_WATCHED = 5000


class Moments:
    def __init__(self, server: Server) -> None:
        self.scripts: dict[bytes, bytes] = {}
        """By hash, all that the app has sent."""
        self._server = server
        self._beats: dict[tuple[bytes, bytes], list[float]] = {}
        self._timed: set[tuple[bytes, bytes]] = set()

    def follow(self, name: bytes, command: Command) -> Write | None:
        """Is shown every command, with or without a gate. Gives it back if it may write."""
        if name == b"SCRIPT" and len(command) == 3 and command[1].upper() == b"LOAD":
            self._remember(command[2])
        if name in _SCRIPTS and len(command) > 2 and command[2].isdigit() and len(command[2]) < 9:
            script = self._remember(command[1]) if name == b"EVAL" else self.scripts.get(command[1].lower(), b"")
            return Write(name, command, command[3 : 3 + int(command[2])], script)
        traits = self._traits(name)
        if b"write" not in traits.flags or not 0 < traits.first_key < len(command):
            return None
        write = Write(name, command, [command[traits.first_key]])
        if place := _place(write):
            self._note_beat(place)
        return write

    def name(self, writes: Sequence[Write]) -> str | None:
        """Of one command or one transaction, from the first thing in it that is the app's own."""
        if any(map(libraries.is_a_workers, writes)):
            return None
        for write in writes:
            if not self._is_upkeep(write) and (key := libraries.subject(write)) is not None:
                return f"redis {family(key) if key else 'script'}"
        return None

    def takes_memory(self, writes: Sequence[Write]) -> bool:
        return any(b"denyoom" in self._traits(it.name).flags for it in writes)

    def test_of(self, write: Write) -> tuple[Command, bool] | None:
        """A read that shows whether it would change anything, and whether a true reply says that it would."""
        name, command = write.name, write.command
        if write.script is not None:
            # pcall would hide the refusal that gives a write away.
            return None if b"pcall" in write.script or name == b"FCALL" else ([name + b"_RO", *command[1:]], True)
        if name in _NEED_THEIR_KEY:
            return [b"EXISTS", *(command[1:] if name in (b"DEL", b"UNLINK") else write.keys)], True
        if name == b"ZREMRANGEBYSCORE":
            return [b"ZCOUNT", *command[1:]], True
        if name == b"SETNX" or (name == b"SET" and b"NX" in map(bytes.upper, command[3:])):
            return [b"EXISTS", command[1]], False
        return None

    async def would_change(self, write: Write, test: tuple[Command, bool], db: bytes) -> bool:
        _, reply = await self._server.ask([b"SELECT", db], test[0])
        if write.script is not None:
            # A client that is told NOSCRIPT sends the script and tries again.
            return isinstance(reply, Refusal) and not reply.startswith("NOSCRIPT")
        return bool(reply) is test[1]

    def _is_upkeep(self, write: Write) -> bool:
        if write.keys and _HEARTBEAT.search(write.keys[0]):
            return True
        if write.script is None:
            return bool(_TAKES.fullmatch(write.name) or _RENEWS.fullmatch(write.name)) or _place(write) in self._timed
        called = [it.upper() for it in _CALLED.findall(write.script)]
        changing = [it for it in called if not it or b"write" in self._traits(it).flags]
        return bool(called) and all(map(_RENEWS.fullmatch, changing))

    def _note_beat(self, place: tuple[bytes, bytes]) -> None:
        """What is overwritten again and again at even intervals is written by a timer, and for no request."""
        if len(self._beats) > _MOST_WATCHED:
            self._beats.clear()
        beats = self._beats[place] = [*self._beats.get(place, ()), time.monotonic()][-_STEADY_BEATS - 1 :]
        gaps = [later - earlier for earlier, later in itertools.pairwise(beats)]
        if len(gaps) == _STEADY_BEATS and min(gaps) > 0.04 and max(gaps) < 1.1 * min(gaps):
            self._timed.add(place)

    def _remember(self, script: bytes) -> bytes:
        self.scripts[hashlib.sha1(script, usedforsecurity=False).hexdigest().encode()] = script
        return script

    def _traits(self, name: bytes) -> Traits:
        return self._server.traits.get(name) or Traits()


def _place(write: Write) -> tuple[bytes, bytes] | None:
    at = _OVERWRITES.get(write.name)
    if at is None or len(write.command) < 3 or b"NX" in map(bytes.upper, write.command[2:6]):
        return None
    return write.keys[0], write.command[at]
