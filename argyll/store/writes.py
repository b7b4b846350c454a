"""The rows that one transition writes."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any, TypeAlias

from msgspec import Struct

from argyll.model.effects import RESUME, Effects, NewFlow, Owed
from argyll.model.events import Aggregate, Event, flow_key
from argyll.model.feeds import FeedState
from argyll.model.flows import FlowStatus
from argyll.model.values import dumps
from argyll.store import due
from argyll.store.database import Database
from argyll.store.due import Hint
from argyll.store.flows import StoredFlow
from argyll.store.forms import encode
from argyll.store.listing import tag_digest

_EVENTS_IN_A_ROW = 100  # a reader must parse a whole row for any one of them

Rows: TypeAlias = defaultdict[str, list[dict[str, Any]]]
"""By the part of the commit statement that writes them. Each names as `owner` the Flow whose commit it is."""


class Write(Struct):
    """All of a transition but its events, which a failed fold may yet add to."""

    flow: StoredFlow
    effects: Effects
    now: int
    rows: Rows
    hints: list[Hint]
    size: int


def prepare(
    database: Database, flow: StoredFlow, records: dict[str, str], effects: Effects, now: int, revision: int
) -> Write:
    """A Flow's first write counts only while the catalog is at `revision`."""
    owner, is_new = hex_of(flow.key), not flow.version
    write = Write(flow, effects, now, defaultdict(list), [], sum(map(len, records.values())))
    rows = write.rows
    if is_new:
        rows["started"].append(_new_row(flow, owner) | {"revision": revision, "plan": flow.head.plan})
    else:
        rows["changed"].append(_row(flow, owner))
    _add_records(write, owner, flow, records)

    for name, owed in effects.owed.items():
        if owed:
            _add_due(write, owner, flow.key, name, owed)
        elif not is_new:
            rows["settled"].append({"owner": owner, "name": name})
    for flow_id, name, letter in effects.posts:
        _add_due(write, owner, flow_key(flow_id), name, Owed(now, pooled=False), encode(letter))
    for new in effects.new_flows:
        _add_flow(database, write, owner, new)
    for key, expires_at, outputs in {memo.key: memo for memo in effects.memos}.values():
        rows["memos"].append(
            {"owner": owner, "key": key, "expires_at": expires_at, "outputs": dumps(outputs)}
        )
    for part, slots in (("taken", effects.slots_taken), ("freed", effects.slots_freed)):
        for slot in slots:
            rows[part].append({"owner": owner, "step": slot.step_id, "number": slot.number})
    return write


def event_rows(
    owner: str, aggregate: bytes, end: int, now: int, events: list[Event]
) -> Iterator[dict[str, Any]]:
    """`end` is the sequence that follows these events."""
    for first in range(0, len(events), _EVENTS_IN_A_ROW):
        some = events[first : first + _EVENTS_IN_A_ROW]
        next_sequence = end - len(events) + first + len(some)
        yield {
            "owner": owner,
            "aggregate": hex_of(aggregate),
            "next_sequence": next_sequence,
            "at": now,
            "body": encode(some),
        }


def add_feed(rows: Rows, owner: str, state: FeedState, events: list[Event], now: int) -> Aggregate:
    aggregate = Aggregate("feed", f"{state.id}:{state.version}")
    rows["events"] += event_rows(owner, aggregate.key, state.next_sequence, now, events)
    rows["feeds"].append(
        {
            "id": state.id,
            "version": state.version,
            "next_sequence": state.next_sequence,
            "updated_at": state.updated_at,
            "value": dumps(state.value),
        }
    )
    return aggregate


def hex_of(key: bytes) -> str:
    return f"\\x{key.hex()}"


def _row(flow: StoredFlow, owner: str) -> dict[str, Any]:
    head = flow.head
    return {
        "owner": owner,
        "version": flow.version,
        "next_sequence": flow.next_sequence,
        "status": FlowStatus.ACTIVE if head.deactivated_at is None else head.status,
        "deactivated_at": head.deactivated_at,
        "head": flow.head_text,
        "records": flow.inline_records,
    }


def _new_row(flow: StoredFlow, owner: str) -> dict[str, Any]:
    return _row(flow, owner) | {
        "key": hex_of(flow.key),
        "root": hex_of(flow.root),
        "id": flow.head.id,
        "created_at": flow.head.created_at,
        "tags": [tag_digest(tag) for tag in flow.head.tags],
    }


def _add_records(write: Write, owner: str, flow: StoredFlow, records: dict[str, str]) -> None:
    key = hex_of(flow.key)
    for name, body in records.items():
        write.rows["records"].append({"owner": owner, "flow": key, "name": name, "body": body})


def _add_flow(database: Database, write: Write, owner: str, new: NewFlow) -> None:
    flow = StoredFlow(database, new.head, write.flow.root if new.head.parent else None)
    records = flow.stage(new.records) or {}
    write.size += len(flow.head_text) + sum(map(len, records.values()))
    write.rows["relatives"].append(_new_row(flow, owner))
    _add_records(write, owner, flow, records)
    _add_due(write, owner, flow.key, RESUME, Owed(write.now, pooled=True))


def _add_due(write: Write, owner: str, flow: bytes, name: str, owed: Owed, letter: str | None = None) -> None:
    hinted = due.is_near(owed, write.now)
    if hinted:
        write.hints.append(Hint(flow, name, owed.at, owed.pooled))
    write.rows["owed"].append(
        {
            "owner": owner,
            "flow": hex_of(flow),
            "name": name,
            "at": owed.at,
            "sweep_at": due.first_sweep(owed, hinted, write.now),
            "pooled": owed.pooled,
            "hold": owed.hold,
            "letter": letter,
        }
    )
