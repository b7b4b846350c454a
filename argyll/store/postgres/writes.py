"""The rows that transitions write to Postgres."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeAlias

from argyll.model.definitions.feeds import key_bytes
from argyll.model.events import Event, flow_key
from argyll.model.flows.failures import Failure
from argyll.model.flows.labels import LabelKind
from argyll.model.values.json import dumps
from argyll.model.waiting.exclusive import KeyMove
from argyll.store.changes import Change, DueRow, FoldedFeed
from argyll.store.forms import feed_history, formats
from argyll.store.forms.flows import StoredFlow
from argyll.store.forms.structs import encode
from argyll.store.postgres import deeds, exclusive, labels, signals, tally

_EVENTS_IN_A_ROW = 100  # a reader must parse a whole row for any one of them

Row: TypeAlias = dict[str, Any]
Rows: TypeAlias = defaultdict[str, list[Row]]
"""By the part of the commit statement that writes them. Each names as `owner` the Flow whose commit it is."""


def rows_of(changes: Sequence[Change], feeds: Sequence[FoldedFeed] = ()) -> Rows:
    rows: Rows = defaultdict(list)
    for change in changes:
        _add_flows(rows, change)
        _add_effects(rows, change)
        _add_labels_and_entries(rows, change)
        _add_waits(rows, change)
        _add_causes(rows, change)
        _add_exclusive(rows, change)
    for feed in feeds:
        _add_feed(rows, changes[-1], feed)
    return rows


def _add_flows(rows: Rows, change: Change) -> None:
    flow, owner = change.flow, _hex(change.flow.key)
    end = flow.next_sequence + len(change.events)
    if flow.version:
        rows["changed"].append(_row(flow, owner, end))
    else:
        row = _new_row(flow, owner, end) | {"revision": change.revision, "plan": flow.head.plan}
        queues = change.effects.exclusive.get(flow.head.id)
        if queues and queues.move is KeyMove.JOIN_IF_FREE:
            rows["started_if_free"].append(row | {"keys": list(map(exclusive.key_digest, queues.keys))})
        else:
            rows["started"].append(row)
    rows["events"] += _event_rows(owner, flow.key, end, change.now, change.events, flow.pack_events)
    _add_records(rows, owner, flow, change.records | flow.unstaged_large_values())
    for relative, records in change.relatives:
        rows["relatives"].append(_new_row(relative, owner, 0))
        _add_records(rows, owner, relative, records)


def _add_effects(rows: Rows, change: Change) -> None:
    owner, effects = _hex(change.flow.key), change.effects
    for row in change.due_rows():
        rows["owed_in_turn" if row.owed.tenant and row.owed.hold else "owed"].append(
            _due_row(owner, row, change)
        )
    for key in change.settled() if change.flow.version else ():
        rows["settled"].append({"owner": owner, "name": str(key)})
    for plan, flows in tally.corrections(change) if effects.left_plan else ():
        created_at = change.flow.head.created_at
        rows["tallied"].append({"owner": owner, "plan": plan, "created_at": created_at, "flows": flows})
    for deed in effects.deeds:
        rows["deeds"].append({"owner": owner} | deeds.row_of(deed, change.now))
    for memo in {memo.key: memo for memo in effects.memos}.values():
        rows["memos"].append(
            {"owner": owner, "key": memo.key, "expires_at": memo.expires_at, "outputs": dumps(memo.outputs)}
        )
    for part, slots in (("taken", effects.slots_taken), ("freed", effects.slots_freed)):
        for slot in slots:
            rows[part].append({"owner": owner, "step": slot.step_id, "number": slot.number})


def _add_labels_and_entries(rows: Rows, change: Change) -> None:
    """Those of another Flow are those of a retry, or a detached Flow, that the change starts."""
    flow, owner = change.flow, _hex(change.flow.key)
    for flow_id, label in change.effects.labels:
        if flow_id == flow.head.id:
            rows["labels"].append({"owner": owner, "name": labels.name_of(label)})
            if label.kind is LabelKind.CODE and (end := flow.head.end) and end.failure:
                rows["failures"].append({"owner": owner} | failure_row(end.at, end.failure))
        else:
            rows["retry_labels"].append({"flow": _hex(flow_key(flow_id)), "name": labels.name_of(label)})
    for label in change.effects.labels_ended:
        rows["labels_ended"].append({"owner": owner, "name": labels.name_of(label)})
    for (flow_id, token), kind in change.effects.attention.items():
        if not kind:
            rows["entries_ended"].append({"owner": owner, "token": token})
        elif flow_id == flow.head.id:
            rows["entries"].append(
                {"owner": owner, "flow": owner, "token": token, "root": _hex(flow.root), "kind": kind}
            )
        else:
            rows["retry_entries"].append({"flow": _hex(flow_key(flow_id)), "token": token, "kind": kind})


def failure_row(at: int, failure: Failure) -> Row:
    return {
        "at": at,
        "step": failure.innermost_step,
        "code": failure.code.value,
        "status": failure.status or 0,
    }


def _add_waits(rows: Rows, change: Change) -> None:
    for token, wait in change.effects.waits.items():
        row = {"owner": _hex(change.flow.key), "token": token}
        if wait:
            name, key = wait.address
            rows["opened"].append(
                row
                | {
                    "name": name,
                    "key_digest": signals.key_digest(key),
                    "since": wait.since,
                    "body": encode(wait),
                    "assignee": wait.assignee and signals.key_digest(wait.assignee),
                }
            )
        else:
            rows["closed"].append(row)
    for token, (name, key), since, has_failed in change.effects.waits_ended:
        rows["waits_failed" if has_failed else "waits_succeeded"].append(
            {
                "owner": _hex(change.flow.key),
                "token": token,
                "flow_id": change.flow.head.id,
                "name": name,
                "key_digest": signals.key_digest(key),
                "since": since,
                "at": change.now,
            }
        )
    for signal_id, step_id in change.effects.signals_used:
        rows["used"].append(
            {
                "owner": _hex(change.flow.key),
                "id": signal_id,
                "flow_id": change.flow.head.id,
                "step_id": step_id,
            }
        )


def _add_causes(rows: Rows, change: Change) -> None:
    for sequence, cause in change.causes():
        rows["causes"].append(
            {
                "owner": _hex(change.flow.key),
                "sequence": sequence,
                "flow_id": change.flow.head.id,
                "at": change.now,
                "cause": cause,
                "tags": list(map(dumps, change.flow.head.all_tags)),
                "goals": change.goals,
                "chain": change.flow.head.start.chain,
            }
        )


def _add_exclusive(rows: Rows, change: Change) -> None:
    for flow_id, (move, keys) in change.effects.exclusive.items():
        flow = _hex(flow_key(flow_id))
        if move is KeyMove.TAKE:
            rows["keys_taken"].append({"owner": flow})
        elif move is KeyMove.LEAVE:
            rows["keys_left"].append({"owner": flow})
        else:
            rows["joined" if flow_id == change.flow.head.id else "retry_joined"].append(
                {"flow": flow, "flow_id": flow_id, "keys": list(map(exclusive.key_digest, keys))}
            )


def _add_feed(rows: Rows, change: Change, feed: FoldedFeed) -> None:
    state, events = feed
    aggregate = state.address.aggregate.key
    owner, brief = _hex(change.flow.key), [feed_history.without_large_value(event) for event in events]
    rows["events"] += _event_rows(owner, aggregate, state.next_sequence, change.now, brief, encode)
    rows["keyed_values" if state.key else "feeds"].append(
        {
            "id": state.id,
            "version": state.version,
            "key": _hex(key_bytes(state.key)),
            "next_sequence": state.next_sequence,
            "updated_at": state.updated_at,
            "failed_at": state.failed_at,
            "value": dumps(state.value),
        }
    )


def _add_records(rows: Rows, owner: str, flow: StoredFlow, records: dict[str, str]) -> None:
    key = _hex(flow.key)
    for name, body in records.items():
        rows["records"].append({"owner": owner, "flow": key, "name": name, "body": body})


def _row(flow: StoredFlow, owner: str, next_sequence: int) -> Row:
    return {
        "owner": owner,
        "version": flow.version,
        "next_sequence": next_sequence,
        "status": flow.head.listed_status,
        "deactivated_at": flow.head.deactivated_at,
        "format": formats.NEWEST,
        "head": flow.head_text,
        "records": flow.inline_records,
    }


def _new_row(flow: StoredFlow, owner: str, next_sequence: int) -> Row:
    return _row(flow, owner, next_sequence) | {
        "key": _hex(flow.key),
        "root": _hex(flow.root),
        "id": flow.head.id,
        "created_at": flow.head.created_at,
    }


def _event_rows(
    owner: str, aggregate: bytes, end: int, now: int, events: list[Event], pack: Callable[[list[Event]], str]
) -> Iterator[Row]:
    """`end` is the sequence that follows these events."""
    for first in range(0, len(events), _EVENTS_IN_A_ROW):
        some = events[first : first + _EVENTS_IN_A_ROW]
        body = pack(some)
        yield {
            "owner": owner,
            "aggregate": _hex(aggregate),
            "next_sequence": end - len(events) + first + len(some),
            "at": now,
            "format": formats.NEWEST,
            "body": body,
        }


def _due_row(owner: str, row: DueRow, change: Change) -> Row:
    flow, key, owed, _ = row
    written: Row = {
        "owner": owner,
        "flow": _hex(flow),
        "name": str(key),
        "at": owed.at,
        "sweep_at": owed.first_sweep(change.now),
        "pooled": owed.needs_worker,
        "hold": str(owed.hold) if owed.hold else None,
        "rank": int(owed.rank),
        "letter": change.letter_text(row),
        "connection": owed.connection,
        "step": owed.step_id or None,
    }
    if owed.tenant:
        written["tenant"] = owed.tenant
    if last := owed.retrying:
        written["retrying"] = last._asdict() | {"error": dumps(last.error)}  # since jsonb refuses NUL
    if lease := owed.lease:
        written |= {"lease": lease.number, "silent_at": lease.silent_at, "should_stop": lease.should_stop}
    elif owed.not_to:
        written["not_to"] = owed.not_to
    return written


def _hex(key: bytes) -> str:
    return f"\\x{key.hex()}"
