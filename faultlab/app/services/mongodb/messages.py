"""MongoDB's wire messages: the app's commands, and the replies to them."""

import asyncio
import itertools
import struct
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Self

import bson
from bson.codec_options import CodecOptions, DatetimeConversion
from bson.raw_bson import RawBSONDocument

Document = Mapping[str, Any]

RAW = CodecOptions(
    document_class=RawBSONDocument,
    datetime_conversion=DatetimeConversion.DATETIME_MS,
    unicode_decode_error_handler="replace",
)
"""What is not looked into stays byte for byte as the app wrote it."""

_REPLY, _QUERY, _MESSAGE = 1, 2004, 2013
_CHECKSUM, _MORE_TO_COME, _EXHAUST_ALLOWED = 1, 2, 1 << 16
_HEADER = struct.Struct("<iiiiI")
_MOST_BYTES = 48_000_000
_numbers = itertools.count(1)


@dataclass
class Message:
    whole: bytes
    number: int
    flags: int
    body: Document
    sequences: dict[str, bytes] = field(default_factory=dict)
    """Lists of documents that travel beside the body."""
    is_legacy: bool = False
    """Drivers still greet a server in the old format."""

    @classmethod
    async def read(cls, stream: asyncio.StreamReader) -> Self:
        """Raises EOFError for what is no message, since the server too would only hang up."""
        size = int.from_bytes(start := await stream.readexactly(4), "little")
        if not _HEADER.size < size <= _MOST_BYTES:
            raise EOFError
        whole = start + await stream.readexactly(size - 4)
        _, number, _, code, flags = _HEADER.unpack_from(whole)
        if code == _QUERY:
            query = _document(_sized(whole, whole.find(b"\0", _HEADER.size) + 9))
            return cls(whole, number, 0, query.get("$query", query), is_legacy=True)
        body, sequences, at = None, {}, _HEADER.size
        while code == _MESSAGE and at < size - 4 * (flags & _CHECKSUM):
            section = _sized(whole, at + 1)
            if whole[at] == 0:
                body = _document(section)
            else:
                name, _, documents = section[4:].partition(b"\0")
                sequences[name.decode(errors="replace")] = documents
            at += 1 + len(section)
        if body is None:
            raise EOFError
        return cls(whole, number, flags, body, sequences)

    @property
    def name(self) -> str:
        return next(iter(self.body), "")

    @property
    def more_to_come(self) -> bool:
        """Of a command, that it wants no reply. Of a reply, that another follows unasked."""
        return bool(self.flags & _MORE_TO_COME)

    @property
    def allows_many_replies(self) -> bool:
        return bool(self.flags & _EXHAUST_ALLOWED)

    def documents(self, name: str) -> list[Any]:
        listed = bson.decode_all(self.sequences[name], RAW) if name in self.sequences else self.body.get(name)
        return listed if isinstance(listed, list) else []

    def rewritten(self, body: Document) -> bytes:
        """With this body, which takes the place of the sequences that it names."""
        kept = (name.encode() + b"\0" + it for name, it in self.sequences.items() if name not in body)
        sections = b"".join(b"\1" + (len(it) + 4).to_bytes(4, "little") + it for it in kept)
        return _framed(self.number, 0, _MESSAGE, self.flags & ~_CHECKSUM, b"\0" + bson.encode(body) + sections)

    def reply(self, body: Document, *, more_to_come: bool = False) -> bytes:
        answered, number = self.number, next(_numbers) % (1 << 31)
        if self.is_legacy:
            return _framed(number, answered, _REPLY, 0, struct.pack("<qii", 0, 0, 1) + bson.encode(body))
        # In a stream of replies, each answers the one before.
        self.number = number
        return _framed(number, answered, _MESSAGE, _MORE_TO_COME * more_to_come, b"\0" + bson.encode(body))


def command(body: Document) -> bytes:
    return _framed(0, 0, _MESSAGE, 0, b"\0" + bson.encode({**body, "$db": "admin"}))


def _framed(number: int, answers: int, code: int, flags: int, rest: bytes) -> bytes:
    return _HEADER.pack(_HEADER.size + len(rest), number, answers, code, flags) + rest


def _sized(whole: bytes, at: int) -> bytes:
    size = int.from_bytes(whole[at : at + 4], "little")
    if not 5 <= size <= len(whole) - at:
        raise EOFError
    return whole[at : at + size]


def _document(data: bytes) -> Document:
    return RawBSONDocument(data, RAW)
