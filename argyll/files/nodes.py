"""JSON values that remember where they were written."""

import math
import re
from collections.abc import Iterable
from typing import NamedTuple

from argyll.files import BadFile
from argyll.model.values.json import Json, number

DEEPEST = 250  # the most that MAX_JSON_DEPTH can be
TOO_DEEP = f"its values are nested too deeply: the limit is {DEEPEST} levels"

# What web pages and word processors put for a space. Neither YAML nor JSON takes it for one.
ODD_SPACE = "[\xa0\u2000-\u200b\u202f\u205f\u2060\u3000]"


def odd_space_in(text: str) -> str | None:
    """The name of the first, such as "a no-break space (U+00A0)"."""
    if not (found := re.search(ODD_SPACE, text)):
        return None
    kind = "a no-break space" if found[0] in "\xa0\u2007\u202f" else "an unusual space"
    return f"{kind} (U+{ord(found[0]):04X})"


class Place(NamedTuple):
    file: str
    line: int = 0  # 0 for a value that a program gave, which has no text
    column: int = 0

    @classmethod
    def after(cls, file: str, text: str) -> "Place":
        """The place of whatever follows the text."""
        return cls(file, text.count("\n") + 1, len(text) - text.rfind("\n"))

    def __str__(self) -> str:
        return f"{self.file}:{self.line}:{self.column}" if self.line else self.file


class Mistake(BadFile):
    def __init__(self, place: Place, problem: str) -> None:
        super().__init__(f"{place}: {problem}")


class Node(NamedTuple):
    place: Place  # of its key, if it has one
    value: "dict[str, Node] | list[Node] | str | int | float | bool | None"

    @classmethod
    def of(cls, place: Place, json: Json) -> "Node":
        if isinstance(json, dict):
            return cls(place, {key: cls.of(place, each) for key, each in json.items()})
        return cls(place, [cls.of(place, each) for each in json] if isinstance(json, list) else json)

    def json(self) -> Json:
        if isinstance(self.value, dict):
            return {key: node.json() for key, node in self.value.items()}
        return [node.json() for node in self.value] if isinstance(self.value, list) else self.value


def fields(pairs: Iterable[tuple[Node, Node]]) -> dict[str, Node]:
    """An object's fields, from its keys and values. A repeated key would hide a value, so it is refused."""
    found: dict[str, Node] = {}
    for (place, key), node in pairs:
        if not isinstance(key, str):
            raise Mistake(place, "a key must be text; a value that starts with { needs quotes")
        if key in found:
            raise Mistake(place, f"duplicate key {key!r}, first given on line {found[key].place.line}")
        found[key] = Node(place, node.value)
    return found


def whole(place: Place, text: str, base: int = 10) -> int:
    try:
        return int(str(int(text, base)))  # Python bounds the digits only to and from base 10
    except ValueError:
        raise Mistake(place, "this number has too many digits") from None


def fraction(place: Place, text: str) -> float:
    if not math.isfinite(float(text)):
        raise Mistake(place, f"{text[:40]} is not a number that JSON can hold; quote it to make it text")
    # YAML also has +1.5, .5 and 5., and a long decimal is sent as the text that it is given here.
    as_json = re.sub(r"(?<![0-9])\.", "0.", re.sub(r"^\+|\.(?![0-9])", "", text))
    try:
        return number(as_json)
    except ValueError as error:
        raise Mistake(place, str(error)) from None
