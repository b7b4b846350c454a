"""The schemas that write answers. They are made from annotations, as `model/answers.py` describes."""

from base64 import urlsafe_b64encode
from collections.abc import Callable, Mapping
from datetime import datetime
from enum import EnumType
from functools import cache
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin, get_type_hints

import msgspec
from marshmallow import Schema, fields, pre_dump
from msgspec import Struct
from msgspec.structs import asdict

from argyll.model import answers
from argyll.model.definitions.catalog import Catalog, Kind
from argyll.model.definitions.feeds import FeedState, key_bytes
from argyll.model.definitions.plans import Wire
from argyll.model.definitions.steps import GoalSets
from argyll.model.values.json import Json, JsonObject
from argyll.schemas.base import View, write
from argyll.schemas.definitions import SCHEMAS
from argyll.schemas.fields import (
    Choice,
    Count,
    Flag,
    Instant,
    Items,
    Map,
    Number,
    Object,
    Text,
    Value,
    Values,
)
from argyll.schemas.goals import Goals

_SIMPLE = {
    float: Number,
    str: Text,
    int: Count,
    bool: Flag,
    datetime: Instant,
    Json: Value,
    JsonObject: Values,
}


class Message(View):
    """The answer of a use case that returns nothing."""

    message = Text(required=True)

    def __init__(self, text: str = "") -> None:
        super().__init__()
        self._text = text

    def get_attribute(self, obj: Any, attr: str, default: Any) -> str:
        return self._text


@cache
def view_of(struct: type[Struct]) -> View:
    members = msgspec.structs.fields(struct)
    optional = {each.name: each.default for each in members if not each.required}
    empty = {each.name for each in members if each.default is False or each.default_factory is list}
    hints = get_type_hints(struct, include_extras=True)
    return _view(struct.__name__, hints, _PREPARED.get(struct), optional, empty)


def view(name: str, prepare: Callable[[Any], object] | None = None, /, **hints: Any) -> View:
    """For an answer that needs no class. `prepare` gives the fields of what the use case returned."""
    return _view(name, hints, prepare, {}, set())


@cache
def listing(plural: str, element: Any) -> View:
    """Writes a list as {plural: [...], "count": n}."""
    hints = {plural: list[element], "count": int}
    return view(plural.title(), lambda elements: {plural: elements, "count": len(elements)}, **hints)


@cache
def with_owner(shown: type[View]) -> type[View]:
    """Writes a pair: what `shown` writes, and the owner of that definition."""

    def dump(self: View, both: tuple[object, str | None], **_: Any) -> JsonObject:
        return write(shown(), both[0]) | ({"owner": both[1]} if both[1] else {})

    owner = Text("Whose mark it has. It is no part of the definition")
    return type(f"Stored{shown.__name__}", (shown,), {"owner": owner, "dump": dump})


def _page(name: str, plural: str, element: Any, order: str, cursor_of: Callable[[Any], object]) -> View:
    def prepare(page: object) -> JsonObject:
        elements, cursor = getattr(page, plural), cursor_of(page)
        more = {} if cursor is None else {"next_cursor": str(cursor)}
        return {plural: elements, "count": len(elements), "has_more": bool(more), **more}

    listed = {plural: Annotated[list[element], order]}
    return view(name, prepare, **listed, count=int, has_more=bool, next_cursor=str | None)


def _view(
    name: str,
    hints: Mapping[str, Any],
    prepare: Callable[[Any], object] | None,
    optional: Mapping[str, object],  # with their defaults
    absent_if_empty: set[str],
) -> View:
    members = {key: _field(hint, required=key not in optional) for key, hint in hints.items()}
    values = (key for key, member in members.items() if isinstance(member, Value))
    body: dict[str, Any] = {
        "nullable": tuple(key for key in values if key not in optional or optional[key] is not None),
        "absent_if_empty": absent_if_empty,
    }
    if prepare:
        body["_prepare"] = pre_dump(lambda _, value, **__: prepare(value))
    schema: View = type(f"{name}Schema", (View,), body | members)()
    return schema


def _field(hint: Any, *notes: Any, required: bool = False) -> fields.Field[Any]:
    origin, inner = get_origin(hint), get_args(hint)
    if origin is Annotated:
        return _field(*inner, *notes, required=required)
    if origin in (Union, UnionType):
        [present] = set(inner) - {NoneType}
        return _field(present, *notes)

    doc, options = "", dict[str, Any](required=required)
    for note in notes:
        if isinstance(note, answers.From):
            options["attribute"] = note.name
        elif type(note) is str:
            doc = note
        else:
            hint = note

    if isinstance(hint, Kind):
        return Object(type(SCHEMAS[hint]), **options)
    if hint == GoalSets:
        return Goals(doc, **options)
    if hint in _SIMPLE:
        return _SIMPLE[hint](doc, **options)
    if origin is Literal or isinstance(hint, EnumType):
        return Choice(inner or hint, doc, **options)
    if origin is list:
        return Items(_field(inner[0]), doc, **options)
    if origin is dict:
        return Map(_field(inner[1]), doc, **options)
    if issubclass(hint, Schema):
        return Object(hint, **options)
    return Object(lambda: view_of(hint), **options)  # later, since a plan holds plans


def _of_catalog(catalog: Catalog) -> JsonObject:
    providers, consumers = catalog.providers, catalog.consumers
    return {
        "steps": dict(sorted(catalog.steps.items())),
        "spaces": dict(sorted(catalog.spaces.items())),
        "feeds": dict(sorted(catalog.feeds.items())),
        "attributes": {
            name: Wire(providers.get(name, ()), consumers.get(name, ()))
            for name in sorted(providers | consumers)
        },
        "last_updated": catalog.updated_at,
        "owners": {ref.path: owner for ref, owner in sorted(catalog.owners.items())} or None,
    }


def _of_feed_state(state: FeedState) -> JsonObject:
    shown = asdict(state) | {"key": state.key or None}
    if state.keyed and not state.key:
        del shown["value"]
    return shown


_PREPARED: dict[type, Callable[[Any], object]] = {
    answers.Catalog: _of_catalog,
    answers.FeedState: _of_feed_state,
}

ERROR = view("Error", error=Annotated[str, "What is wrong, and where"], status=int)
CLUSTER_STATE = view(
    "Cluster",
    nodes=dict[str, answers.Node],
    runners=Annotated[list[answers.LiveRunner], "Those that are live"],
    paused=Annotated[list[str] | None, "The Steps that are paused, if any are"],
)
FLOW_PAGE = _page("FlowPage", "flows", answers.FlowSummary, "Newest first", lambda page: page.next_cursor)
WAIT_PAGE = _page("WaitPage", "waits", answers.OpenWait, "Oldest first", lambda page: page.next_cursor)
AUDIT_PAGE = _page("AuditPage", "entries", answers.AuditEntry, "Newest first", lambda page: page.next_cursor)
BATCH_PAGE = _page(
    "BatchPage", "batches", answers.BatchSummary, "Newest first", lambda page: page.next_cursor
)
BATCH_FLOW_PAGE = _page(
    "BatchFlowPage", "flows", answers.BatchFlow, "In the order of their turns", lambda page: page.next_cursor
)
FAILURE_PAGE = _page(
    "FailurePage", "failures", answers.TriggerFailure, "Oldest first", lambda page: page.next_cursor
)
VALUE_PAGE = _page(
    "ValuePage",
    "values",
    answers.FeedValue,
    "In the order of their keys",
    lambda page: urlsafe_b64encode(key_bytes(page.more_after)).decode() if page.more_after else None,
)
