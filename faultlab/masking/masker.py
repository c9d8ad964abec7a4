"""Replaces secrets in text with tokens. A token is made from a variable's name, so it says nothing of the value."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import count

from faultlab.errors import UsageError
from faultlab.masking.recognising import PUBLIC_PREFIX, SHORTEST, secrets_in
from faultlab.masking.spelling import spellings

Span = tuple[int, int, str]

_TOKEN = re.compile(r"(\[masked:[\w.-]+\])")
_SHORTEST_CUT = 4
# Text is cut only when it is long, so what is left of it is long too.
_SHORTEST_CUT_TEXT = 100
_ELLIPSIS = re.compile(r"…|\.\.\.|\n\[[\d,]+ characters left out")
# Where the end of a log may begin: a text's start, or after the sentence that brings it in.
_TAIL_BEGINS = re.compile(r"\A|(?<=[:.] )|(?<=left out\]\n)")
_UNLIKE_WORDS = re.compile(r"[A-Za-z]\d|\d[A-Za-z]|[a-z][A-Z]")
_WORD = re.compile(r"[\W_]*[A-Za-z][a-z]*[\W_]*")
_LETTER_BEFORE = re.compile(r"(?<=[A-Za-z])(?<!\\[nrt])(?<!%\w\w)(?<!\dm)")


class Masker:
    def __init__(self, variables: Iterable[tuple[str, str]] = ()) -> None:
        """Where variables share a secret, the first names it."""
        self._secrets: dict[str, str] = {}
        self._pieces: dict[str, list[tuple[str, int, str]]] = defaultdict(list)
        self._heads: dict[str, tuple[str, str]] = {}
        self._tails: dict[str, tuple[str, str]] = {}
        for name, value in variables:
            for label, secret in secrets_in(name, value):
                if secret not in self._secrets.values():
                    self._add(_label(label), secret)

    def _add(self, label: str, secret: str) -> None:
        tokens = (f"[masked:{label}{f'.{number}' if number > 1 else ''}]" for number in count(1))
        token = next(it for it in tokens if it not in self._secrets)
        self._secrets[token] = secret
        for spelling in spellings(secret):
            for offset in range(len(spelling) - SHORTEST + 1):
                self._pieces[spelling[offset : offset + SHORTEST]].append((spelling, offset, token))
            for size in range(_SHORTEST_CUT, SHORTEST):
                self._heads.setdefault(spelling[:size], (spelling, token))
                self._tails.setdefault(spelling[-size:], (spelling, token))

    def __call__(self, text: str) -> str:
        if not self._secrets:
            return text
        tokens = [found.span() for found in _TOKEN.finditer(text)]
        parts, done = [], 0
        for start, end, token in sorted([*self._long(text), *self._short(text)], key=lambda it: (it[0], -it[1])):
            if end > done and not any(first <= start and end <= last for first, last in tokens):
                parts += [text[done:start], token]
                done = end
        return "".join([*parts, text[done:]])

    def put_away(self, name: str, template: str) -> str:
        """A manifest's value in a form that `restore` either gives back exactly or refuses."""
        masked = self(template)
        return masked if masked == template or self.restore(masked) == template else f"[masked:{_label(name)}.given]"

    def restore(self, template: str) -> str | None:
        """A manifest's value with its secrets put back, or None if one of them is not known here."""
        parts = _TOKEN.split(template)
        if not self._secrets.keys() >= set(parts[1::2]):
            return None
        parts[1::2] = [self._secrets[token].replace("{", "{{").replace("}", "}}") for token in parts[1::2]]
        return "".join(parts)

    @contextmanager
    def errors(self) -> Iterator[None]:
        try:
            yield
        except UsageError as error:
            raise UsageError(self(str(error))) from None

    def _long(self, text: str) -> Iterator[Span]:
        """Whole secrets, and parts of eight characters or more."""
        place = 0
        while place <= len(text) - SHORTEST:
            if hits := self._pieces.get(text[place : place + SHORTEST]):
                found = []
                for spelling, offset, token in hits:
                    first, last = _shared(text, place, spelling, offset)
                    start, end = place - offset + first, place - offset + last
                    if _gives_away(text, start, end, spelling, first):
                        found.append((end - start, end - start == len(spelling), (start, end, token)))
                if found:
                    span = max(found, key=lambda it: it[:2])[2]
                    yield span
                    place = max(place, span[1] - SHORTEST)
            place += 1

    def _short(self, text: str) -> Iterator[Span]:
        """The few characters of a secret that a cut left."""
        ends = [found.start() for found in _ELLIPSIS.finditer(text)]
        sizes = range(_SHORTEST_CUT, SHORTEST)
        for end in (*ends, len(text)):
            for start in (end - size for size in sizes if size <= end):
                if (head := self._heads.get(text[start:end])) and _gives_away(text, start, end, head[0], 0):
                    yield start, end, head[1]
        for begins in _TAIL_BEGINS.finditer(text):
            start = begins.start()
            for end in (start + size for size in sizes if start + size <= len(text)):
                tail = self._tails.get(text[start:end])
                if tail and _gives_away(text, start, end, tail[0], len(tail[0]) - (end - start)):
                    yield start, end, tail[1]


def _label(name: str) -> str:
    return re.sub(r"[^\w.-]", "_", name)


def _shared(text: str, place: int, spelling: str, offset: int) -> tuple[int, int]:
    """How far the match at this place reaches, as places in the spelling."""
    shift, first, last = place - offset, offset, offset + SHORTEST
    while first > 0 and shift + first > 0 and text[shift + first - 1] == spelling[first - 1]:
        first -= 1
    while last < len(spelling) and shift + last < len(text) and text[shift + last] == spelling[last]:
        last += 1
    return first, last


def _gives_away(text: str, start: int, end: int, spelling: str, first: int) -> bool:
    """Whether text[start:end], which is the spelling from `first` on, came from the secret and not by chance."""
    part, last = text[start:end], first + end - start
    if part == spelling:
        inside_a_word = _LETTER_BEFORE.match(text, start) or text[end : end + 1].isalpha()
        return not (inside_a_word and part.isalpha() and part.islower() and len(part) < 12)
    public = PUBLIC_PREFIX.match(spelling)
    own = spelling[max(first, public.end() if public else 0) : last]
    if not own:
        return False
    if len(own) >= 3 * SHORTEST or (len(own) >= SHORTEST and len(_UNLIKE_WORDS.findall(own)) > 1):
        return True
    if first == 0 and _ELLIPSIS.match(text, end):
        return True
    # A secret made of words shares them with ordinary text.
    at_the_cut = spelling[first - 1 : first + 1] if first else spelling[last - 1 : last + 1]
    if _WORD.fullmatch(part) and not at_the_cut.isalnum() and 2 * len(part) <= len(spelling) + 2:
        return False
    if first == 0:
        cut = end == len(text) and start + len(part) >= _SHORTEST_CUT_TEXT
        return cut or (len(own) >= SHORTEST and not text[end : end + 1].isalnum())
    if last == len(spelling):
        cut = bool(_TAIL_BEGINS.match(text, start)) and len(text) - start >= _SHORTEST_CUT_TEXT
        return cut or (len(own) >= SHORTEST and not text[max(0, start - 1) : start].strip())
    return False
