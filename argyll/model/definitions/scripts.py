"""Scripts as the rest of the engine sees them: text, the place where it runs, and its errors."""

from collections.abc import Callable
from enum import StrEnum
from typing import TypeAlias

from msgspec import Struct

from argyll.model.values.json import Json, JsonObject, Missing


class Script(Struct, frozen=True):
    language: str
    text: str


class Use(StrEnum):
    """What a script is for, which decides what it must return."""

    STEP = "step"
    PREDICATE = "predicate"
    REQUIRE = "require"
    MATCH = "match"  # also a Space's selector
    INPUT_MAPPING = "input_mapping"
    OUTPUT_MAPPING = "output_mapping"
    FOLD = "fold"
    REQUEST = "request"
    RESPONSE = "response"
    TRIGGER = "trigger"


class Site(Struct, frozen=True):
    """A script in its place: what it is for, and every name that it may be given."""

    script: Script
    use: Use
    names: tuple[str, ...]
    lists: tuple[str | None, ...] = ()  # the result's members that are declared arrays; None is the result
    decimals: tuple[tuple[str, str], ...] = ()  # what it sees as numbers, as `with_numbers` takes them
    checks_names: bool = False  # it guards work, so a mistyped name must not read as a missing value


class ScriptError(Exception):
    """The script's own fault. Its text says where in the script it arose."""


Evaluate: TypeAlias = Callable[[Site, JsonObject], Json | Missing]
"""Gives a bool for a condition, and MISSING only for an output mapping. Raises ScriptError."""
