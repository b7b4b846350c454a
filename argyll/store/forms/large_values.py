"""Stores each large value once for a Flow, as a record named by its hash. Records and events refer to it.

A text that refers to some is `@`, their hashes, and then `[JSON, paths]`: the JSON has null in the place of
each, and the paths say where those are. Nothing inside the JSON marks them, so no user's value can pass for a
reference. A large value's own text may refer to others.

How a value is split depends on it alone, so it comes to the same records wherever it appears.
"""

from collections.abc import Callable, Iterable, Mapping
from hashlib import sha256
from typing import Any, NamedTuple, TypeAlias

from msgspec import Struct, structs

from argyll.model.calls.attempts import Follow
from argyll.model.errors import Stale
from argyll.model.values.json import Json, loads
from argyll.store.forms.structs import encode

LARGE_BYTES = 16 * 1024
PREFIX = "large/"

_REFERS = "@"
_MOST_MEMBERS = 100  # a list or object with more is stored whole, since a walk through it would be slow
_SCALAR_BYTES = 6

Path: TypeAlias = tuple[str | int, ...]


class _Split(NamedTuple):
    rest: Any
    hashes: dict[Path, str]

    @property
    def text(self) -> str:
        if not self.hashes:
            return encode(self.rest)
        return _REFERS + ",".join(self.hashes.values()) + encode([self.rest, list(self.hashes)])


def refers(text: str) -> bool:
    return text.startswith(_REFERS)


class Packer:
    """Writes the texts of one transition. It knows values by identity, so none may change meanwhile."""

    def __init__(self) -> None:
        self.records: dict[str, str] = {}  # of the large values that those texts refer to
        self._splits: dict[int, tuple[object, _Split]] = {}

    def pack(self, value: object) -> str:
        # Once a large value has been seen, a plain text could hold many copies of it.
        if not (self._splits and _is_large(value)) and len(text := encode(value)) < LARGE_BYTES:
            return text
        return self._split_members(value).text

    def _split_members(self, value: object) -> _Split:
        rests = {}
        hashes: dict[Path, str] = {}
        members = _members(value)
        for key, member in members.items() if len(members) <= _MOST_MEMBERS else ():
            if _is_large(member) and (split := self._split(member)).hashes:
                rests[key] = split.rest
                hashes |= {(key, *path): digest for path, digest in split.hashes.items()}
        return _Split(_replaced(value, rests) if rests else value, hashes)

    def _split(self, value: object) -> _Split:
        if id(value) not in self._splits:
            split = self._split_members(value)
            if not isinstance(value, Struct) and _is_large(split.rest):
                digest = sha256((text := split.text).encode()).hexdigest()
                self.records.setdefault(PREFIX + digest, text)
                split = _Split(None, {(): digest})
            self._splits[id(value)] = (value, split)  # holding the value keeps its id from being reused
        return self._splits[id(value)][1]


class Unpacker:
    """Reads such texts. All that refer to one large value share one copy of it."""

    def __init__(self, fetch: Callable[[list[str]], Iterable[str | None]]) -> None:
        """`fetch` gives the text of each named record."""
        self._fetch = fetch
        self._texts: dict[str, str] = {}
        self._values: dict[str, Json] = {}

    def __contains__(self, name: str) -> bool:
        return name in self._texts or name in self._values

    def add(self, records: Mapping[str, str]) -> None:
        self._texts.update(records)

    def prefetch(self, texts: Iterable[str]) -> None:
        """Raises Stale if their Flow has been deleted meanwhile."""
        if unread := list({name for text in texts for name in _names(text) if name not in self}):
            for name, text in zip(unread, self._fetch(unread), strict=True):
                if text is None:
                    raise Stale
                self._texts[name] = text

    def unpack(self, text: str) -> Json:
        if not refers(text):
            return loads(text)
        self.prefetch([text])
        whole, paths = loads(text[text.index("[") :])
        for name, (*parents, last) in zip(_names(text), paths, strict=True):
            if name not in self._values:
                self._values[name] = self.unpack(self._texts.pop(name))
            container = whole
            for key in parents:
                container = container[key]
            container[last] = self._values[name]
        return whole

    def keep_only(self, text: str = "") -> None:
        """Forgets all but what this text refers to."""
        self._values = {name: self._values[name] for name in _names(text) if name in self._values}
        self._texts = {}


def _names(text: str) -> list[str]:
    return [PREFIX + digest for digest in text[1 : text.index("[")].split(",")] if refers(text) else []


def _members(value: object) -> Mapping[Any, object]:
    """By their keys in the stored form. Of a list with too many, none."""
    if isinstance(value, Follow):  # each follow has another state, and would leave a record behind
        return {}
    if isinstance(value, Struct):
        return dict(zip(value.__struct_encode_fields__, structs.astuple(value), strict=True))
    if isinstance(value, list | tuple):
        return dict(enumerate(value)) if len(value) <= _MOST_MEMBERS else {}
    return value if isinstance(value, dict) else {}


def _replaced(value: Any, members: Mapping[Any, object]) -> object:
    if isinstance(value, Struct):
        fields = dict(zip(value.__struct_encode_fields__, value.__struct_fields__, strict=True))
        return structs.replace(value, **{fields[key]: member for key, member in members.items()})
    if isinstance(value, dict):
        return value | dict(members)
    return [members.get(place, member) for place, member in enumerate(value)]


def _is_large(value: object) -> bool:
    """An estimate of its text, which looks no further than it must."""
    size, pending = 0, [value]
    while pending and size < LARGE_BYTES:
        part = pending.pop()
        if isinstance(part, str):
            size += len(part)
        elif isinstance(part, Struct):
            pending += structs.astuple(part)
        elif isinstance(part, list | tuple | dict):
            size += _SCALAR_BYTES * len(part)
            if size < LARGE_BYTES:
                pending += [*part, *part.values()] if isinstance(part, dict) else part
    return size >= LARGE_BYTES
