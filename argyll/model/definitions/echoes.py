"""Finding a secret or a sensitive value where something repeats it.

| Class     | Looks for                          | In                 |
| --------- | ---------------------------------- | ------------------ |
| `Secrets` | The few secrets that one call sent | Errors and outputs |
| `Echoes`  | Any part of a sensitive value      | Errors             |
| `Copies`  | A sensitive string, whole          | Outputs            |
"""

import html
import json
import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator
from functools import cached_property, lru_cache
from urllib.parse import quote, quote_plus, unquote, unquote_plus

from msgspec import Struct

from argyll.model.definitions.sensitive import MASK, SECRET_MASK
from argyll.model.values.json import Json, dumps

SHORTEST = 4  # a shorter text is in an error by chance
SHORTEST_COPY = 8  # and a shorter one than this in an output

_UNMISTAKABLE = 16  # so much of a text's start is an echo, whatever follows it
_FEW_TEXTS = 200  # up to so many, a search for each is quicker than one pass in Python
_PLAIN_START = re.compile(r"[A-Za-z0-9]{0,4}")  # which every spelling of a text begins with
_WORD = re.compile(r"[a-z][A-Za-z_]*")
_LONG_NUMBER = re.compile(r"-?(?=[0-9.]{8})[0-9]+(\.[0-9]+)?([eE][+-]?[0-9]+)?")
_NUMBER = re.compile(r"([0-9]+)(?:\.([0-9]+))?(?:[eE]([+-]?[0-9]{1,2}))?")
_GROUPED_DIGITS = re.compile(r"[0-9]+(?:[ ,._-][0-9]+)+")
_JSON_ESCAPES = re.compile(r'(?:\\(?:u[0-9a-fA-F]{4}|["\\/bfnrt]))+')


def _parts(value: Json) -> Iterator[tuple[Json, bool]]:
    """The strings and numbers at any depth, each with whether it is an object's key."""
    pending = [value]
    while pending:
        if isinstance(part := pending.pop(), dict):
            pending += part.values()
            yield from ((key, True) for key in part)
        elif isinstance(part, list):
            pending += part
        elif part is not None and not isinstance(part, bool):
            yield part, False


def _text(part: Json) -> str:
    return part if isinstance(part, str) else dumps(part)


def texts_in(value: Json, words: bool = True) -> Iterator[str]:
    """The strings, numbers and keys at any depth that are long enough to be masked.

    A key that is a plain word, such as `number`, may well be a word of the error too. So it counts only as a
    printed object would have it, and not at all without `words`.
    """
    for part, is_key in _parts(value):
        if len(text := _text(part)) < SHORTEST:
            continue
        if not (is_key and _WORD.fullmatch(text)):
            yield text
        elif words:
            yield from (f'"{text}"', f"'{text}'", f":{text}")


def texts_under(names: Container[str], value: Json) -> Iterator[str]:
    """Those inside the members, at any depth, that have one of these names."""
    if isinstance(value, dict | list):
        for name, member in value.items() if isinstance(value, dict) else enumerate(value):
            yield from texts_in(member) if name in names else texts_under(names, member)


class Secrets(Struct, frozen=True):
    """They come back with the call's answer, for the rules to look for, and are never stored."""

    texts: frozenset[str] = frozenset()
    signature: str | None = None  # new for each Work Item, so not worth compiling

    def __bool__(self) -> bool:
        return bool(self.texts or self.signature)

    def __repr__(self) -> str:
        return "Secrets(...)"

    def found_in(self, value: Json) -> set[str]:
        """As the value spells them."""
        text = "\n".join([part for part, _ in _parts(value) if isinstance(part, str)])
        found = set(_pattern(self.texts).findall(text) if self.texts else ())
        return found | {self.signature} if self.signature and self.signature in text else found

    def masked(self, text: str) -> str:
        if self.signature:
            text = text.replace(self.signature, SECRET_MASK)
        return _pattern(self.texts).sub(SECRET_MASK, text) if self.texts else text

    def masked_in(self, value: Json) -> Json:
        if isinstance(value, str):
            return self.masked(value)
        if isinstance(value, list):
            return [self.masked_in(each) for each in value]
        if isinstance(value, dict):
            return {self.masked(key): self.masked_in(each) for key, each in value.items()}
        return value


NO_SECRETS = Secrets()


@lru_cache(maxsize=256)
def _pattern(secrets: frozenset[str]) -> re.Pattern[str]:
    # Headers go out as UTF-8, which many servers read as Latin-1.
    forms = secrets | {secret.encode().decode("latin-1") for secret in secrets}
    return re.compile("|".join(_pattern_of(form) for form in sorted(forms, key=len, reverse=True)))


def _pattern_of(secret: str) -> str:
    """A short secret counts only as a whole word: inside a longer one it is there by chance."""
    pattern = "".join(map(_any_escape_of, secret))
    return pattern if len(secret) >= SHORTEST_COPY else f"(?<![A-Za-z0-9]){pattern}(?![A-Za-z0-9])"


def _any_escape_of(character: str) -> str:
    """The character as it is, or as JSON, a URL or HTML would escape it."""
    if character.isascii() and character.isalnum():
        return character
    escapes = (
        f"\\{character}",
        f"\\u{ord(character):04x}",
        dumps(character)[1:-1],
        "".join(f"%{byte:02x}" for byte in character.encode()),
        "+" if character == " " else character,
        character,
    )
    return rf"(?i:&#?\w{{2,8}};|{'|'.join(map(re.escape, dict.fromkeys(escapes)))})"


class Copies:
    def __init__(self, texts: Iterable[str]) -> None:
        self._texts = {text for text in texts if len(text) >= SHORTEST_COPY}

    def __bool__(self) -> bool:
        return bool(self._texts)

    def found_in(self, value: Json) -> set[str]:
        """Those that the value has, as they are or escaped for JSON, a URL or HTML."""
        if not self._texts:
            return set()
        whole = "\n".join([_text(part) for part, _ in _parts(value)])
        unescaped = _JSON_ESCAPES.sub(lambda found: json.loads(f'"{found[0]}"'), whole)
        whole = "\n".join({whole, unescaped, unquote(whole), unquote_plus(whole), html.unescape(whole)})
        if len(self._texts) <= _FEW_TEXTS:
            return {text for text in self._texts if text in whole}
        return {
            whole[start : start + length]
            for start in range(len(whole))
            for length in self._lengths.get(whole[start : start + SHORTEST_COPY], ())
            if whole[start : start + length] in self._texts
        }

    @cached_property
    def _lengths(self) -> dict[str, set[int]]:
        """Those of the texts, by how they start."""
        lengths = defaultdict(set)
        for text in self._texts:
            lengths[text[:SHORTEST_COPY]].add(len(text))
        return lengths


class Echoes:
    def __init__(self, texts: Iterable[str]) -> None:
        self._by_start: defaultdict[str, list[str]] = defaultdict(list)
        self._numbers: set[str] = set()
        for text in set(texts):
            self._by_start[_plain_start(text)].append(text)
            if _LONG_NUMBER.fullmatch(text):
                self._numbers.add(text.removeprefix("-"))
            elif _GROUPED_DIGITS.fullmatch(text) and len(digits := _digits(text)) >= SHORTEST_COPY:
                self._numbers.add(digits)
        self._sizes = sorted(map(float, self._numbers))
        self._runs = {number.replace(".", "") for number in self._numbers}

    def masked(self, error: str) -> str:
        """Echoes that overlap become one mask. Masking twice changes nothing more."""
        texts = (text for start, some in self._by_start.items() if start in error for text in some)
        spellings = {MASK, *(spelling for text in texts for spelling in _spellings(text))}
        spans = [span for each in spellings for span in _spans(each, error)]
        pieces, done = [], 0
        for start, end in sorted([*spans, *self._reprinted(error)] if self._numbers else spans):
            if start >= done:
                pieces += [error[done:start], MASK]
            done = max(done, end)
        return "".join(pieces) + error[done:]

    def _reprinted(self, error: str) -> Iterator[tuple[int, int]]:
        """Where the error has a long number in groups, or rounded as a script prints a float."""
        for found in _GROUPED_DIGITS.finditer(error):
            digits = _digits(found[0])
            if any(run in digits for run in self._runs):
                yield found.span()
        for found in _NUMBER.finditer(error):
            whole, fraction, exponent = found.groups("")
            if len((whole + fraction).lstrip("0")) < SHORTEST:
                continue
            size, last_digit = float(found[0]), 10.0 ** (int(exponent or 0) - len(fraction))
            leeway = max(last_digit if fraction or exponent else 0, size * 1e-15)
            nearest = bisect_left(self._sizes, size - leeway)
            if nearest < len(self._sizes) and self._sizes[nearest] <= size + leeway:
                yield found.span()


def _digits(text: str) -> str:
    return re.sub("[^0-9]", "", text)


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
