"""Format numbers. A row has the lowest that holds it, so that the release before can go on with it."""

from collections.abc import Callable
from functools import cache
from operator import attrgetter
from types import SimpleNamespace
from typing import NamedTuple

from msgspec import NODEFAULT, Struct, structs

from argyll.model.definitions.catalog import Kind
from argyll.model.definitions.feeds import Feed
from argyll.model.definitions.plans import FlowRequest, Plan
from argyll.model.definitions.schedules import Schedule
from argyll.model.definitions.steps import Attribute, Http, HttpAction, Method, Step, WorkConfig
from argyll.model.errors import NewerFormat
from argyll.model.flows.state import CarryOver, Head, Item, StepState

FIRST = 1
NEWEST = 2

_FIRST_KINDS = (Kind.STEP, Kind.SPACE, Kind.FEED, Kind.SCHEDULE)

# The first release would ignore these fields, and drop them when it next wrote the row.
_NEW_IN_FORMAT_2: dict[type[Struct], tuple[str, ...]] = {
    Head: ("retried_by", "triggered_by", "indexed", "exclusive", "took_keys", "priority", "key_ids"),
    FlowRequest: ("exclusive", "on_conflict", "priority"),
    Plan: ("sensitive",),
    Feed: ("key",),
    Schedule: ("overlap",),
    StepState: ("undoing_alone",),
    Item: (
        "doubt",
        "undo_doubt",
        "failure",
        "undo_of",
        "attention",
        "stands",
        "earlier_inputs",
        "folded",
        "feed_values",
        "follow",
        "abandoned",
        "connection_slot",
        "due_since",
        "token_refused_at",
    ),
    CarryOver: ("leftovers", "elements"),
    Step: (
        "strict",
        "wait",
        "task",
    ),
    Attribute: ("providers", "indexed", "sensitive", "feed_key"),
    Http: ("connection",),
    HttpAction: (
        "when",
        "request",
        "response",
        "max_follows",
    ),
    WorkConfig: ("on_failure", "compensate"),
}


def check_format(number: int) -> None:
    """Keeps this release from reading, and so from rewriting, what a later one stored."""
    if number > NEWEST:
        raise NewerFormat(f"this was stored in format {number} by a newer release of Argyll")


def of_kind(kind: Kind) -> int:
    """The least that a definition's row has, even once it is deleted."""
    return FIRST if kind in _FIRST_KINDS else 2


def of_record(record: object) -> int:
    """Looks at one struct's own fields."""
    if type(record) is HttpAction and record.method is Method.PATCH:
        return 2
    new_fields = _new_fields(type(record))  # type: ignore[arg-type]
    return 2 if new_fields and new_fields.read(record) != new_fields.defaults else FIRST


def of_definition(value: object) -> int:
    """Looks at all that is inside a definition or a plan."""
    if isinstance(value, Struct):
        return max(of_record(value), of_definition(structs.astuple(value)))
    if isinstance(value, dict):
        value = tuple(value.values())
    return max(map(of_definition, value), default=FIRST) if isinstance(value, tuple) else FIRST


class _NewFields(NamedTuple):
    read: Callable[[object], object]  # all at once, since every commit asks about every record
    defaults: object


@cache
def _new_fields(kind: type[Struct]) -> _NewFields | None:
    if not (names := _NEW_IN_FORMAT_2.get(kind)):
        return None
    defaults = {
        each.name: each.default if each.default_factory is NODEFAULT else each.default_factory()
        for each in structs.fields(kind)
    }
    read = attrgetter(*names)
    return _NewFields(read, read(SimpleNamespace(**defaults)))
