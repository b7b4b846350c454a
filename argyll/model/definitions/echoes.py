"""Masking sensitive texts where an error echoes them."""

import html
import json
import re
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator
from urllib.parse import quote, quote_plus

from argyll.model.definitions.sensitive import MASK
from argyll.model.values.json import Json, dumps

SHORTEST = 4  # a shorter text is in an error by chance

_UNMISTAKABLE = 16  # so much of a text's start is an echo, whatever follows it
_PLAIN_START = re.compile(r"[A-Za-z0-9]{0,4}")  # which every spelling of a text begins with


def texts_in(value: Json) -> Iterator[str]:
    """The strings and numbers at any depth that are long enough to be masked."""
    pending = [value]
    while pending:
        part = pending.pop()
        if isinstance(part, dict | list):
            pending += part.values() if isinstance(part, dict) else part
        elif part is not None and not isinstance(part, bool):
            text = part if isinstance(part, str) else dumps(part)
            if len(text) >= SHORTEST:
                yield text


def texts_under(names: Container[str], value: Json) -> Iterator[str]:
    """Those inside the members, at any depth, that have one of these names."""
    if isinstance(value, dict | list):
        for name, member in value.items() if isinstance(value, dict) else enumerate(value):
            yield from texts_in(member) if name in names else texts_under(names, member)


class Echoes:
    def __init__(self, texts: Iterable[str]) -> None:
        self._by_start: defaultdict[str, list[str]] = defaultdict(list)
        for text in set(texts):
            self._by_start[_plain_start(text)].append(text)

    def masked(self, error: str) -> str:
        """Echoes that overlap become one mask. Masking twice changes nothing more."""
        texts = (text for start, some in self._by_start.items() if start in error for text in some)
        spellings = {MASK, *(spelling for text in texts for spelling in _spellings(text))}
        pieces, done = [], 0
        for start, end in sorted(span for each in spellings for span in _spans(each, error)):
            if start >= done:
                pieces += [error[done:start], MASK]
            done = max(done, end)
        return "".join(pieces) + error[done:]


def _plain_start(text: str) -> str:
    found = _PLAIN_START.match(text)
    return found[0] if found else ""


def _spans(text: str, error: str) -> Iterator[tuple[int, int]]:
    """Where the error has the text, whole or cut short."""
    start = error.find(text[:SHORTEST])
    while start >= 0:
        length = _length_in_common(text, error[start : start + len(text)])
        end = start + length
        is_echo = length == len(text) or length >= _UNMISTAKABLE or "..." in error[end - 2 : end + 3]
        if is_echo:
            yield start, end
        start = error.find(text[:SHORTEST], start + (length if length >= _UNMISTAKABLE else 1))


def _length_in_common(text: str, start: str) -> int:
    differences = (place for place, character in enumerate(start) if character != text[place])
    return next(differences, len(start))


def _spellings(text: str) -> set[str]:
    """As it is, and as JSON, Python, a URL or HTML would escape it."""
    if text.isascii() and text.isalnum():
        return {text}
    raw = text.encode(errors="surrogatepass")
    spellings = {
        text,
        text.strip(),
        dumps(text)[1:-1],
        dumps(text)[1:-1].replace("/", "\\/"),
        json.dumps(text, ensure_ascii=False)[1:-1],
        repr(text)[1:-1],
        quote(raw),
        quote(raw, safe=""),
        quote_plus(raw),
        html.escape(text),
        html.escape(text, quote=False),
        raw.decode("latin-1"),
    }
    return {each for each in spellings if len(each) >= SHORTEST}
