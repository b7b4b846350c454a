"""JSON that is written piece by piece, for answers that may be far larger than what they are made from."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from typing import TypeAlias

from werkzeug import Response

from argyll.model.answers import Event
from argyll.model.events import Aggregate, RecordedEvent
from argyll.model.limits import MIB
from argyll.model.values.json import Json, JsonObject, dumps
from argyll.schemas.answers import view_of
from argyll.schemas.base import write

_BLOCK_BYTES = MIB // 4
_EVENT = view_of(Event)

_Layout: TypeAlias = Mapping[str, "_Layout"]
"""The members of an object that are written member by member too. `*` stands for all."""

# A Flow's state repeats each value wherever it is an input, an output or an Attribute.
_STATE: _Layout = {"attributes": {}, "executions": {"*": {"work_items": {}}}}


def of_state(state: JsonObject) -> Iterator[str]:
    return _of_object(state, _STATE)


def of_events(events: Iterable[RecordedEvent]) -> Iterator[str]:
    count = 0
    yield '{"events":['
    for count, event in enumerate(events, 1):
        yield "," if count > 1 else ""
        yield dumps(write(_EVENT, event))
    yield f'],"count":{count}}}'


def of_subscribed(sub_id: str, states: Iterable[tuple[Aggregate, JsonObject, int]]) -> Iterator[str]:
    """Each state comes with the sequence of the first event that it does not reflect."""
    yield f'{{"type":"subscribed","sub_id":{dumps(sub_id)},"items":['
    for place, (aggregate, state, sequence) in enumerate(states):
        yield "," if place else ""
        item = {"id": aggregate, "data": state, "sequence": sequence}
        yield from _of_object(item, {"data": _STATE} if aggregate.kind == "flow" else {})
    yield "]}"


def blocks(pieces: Iterable[str]) -> Iterator[tuple[str, bool]]:
    """The pieces joined or cut into blocks of about one size, each with whether it is the last."""
    held: list[str] = []
    size = 0
    for piece in pieces:
        for start in range(0, len(piece), _BLOCK_BYTES):
            if size >= _BLOCK_BYTES:
                yield "".join(held), False
                held, size = [], 0
            held.append(piece[start : start + _BLOCK_BYTES])
            size += len(held[-1])
    yield "".join(held), True


def response(pieces: Iterable[str]) -> Response:
    """A short answer has a Content-Length. A long one is chunked, and lacks its last chunk if it fails."""
    others = blocks(chain(pieces, "\n"))
    first, is_last = next(others)
    body = first if is_last else chain([first], (block for block, _ in others))
    return Response(body, content_type="application/json")


def _of_object(json: Json, layout: _Layout) -> Iterator[str]:
    yield "{"
    for place, (name, member) in enumerate(json.items()):
        yield f"{',' if place else ''}{dumps(name)}:"
        if (inner := layout.get(name, layout.get("*"))) is None:
            yield dumps(member)
        else:
            yield from _of_object(member, inner)
    yield "}"
