"""Turns what formats 1 and 2 stored into today's form, as it is read. Nothing else knows of those formats.

A Flow's records are rewritten only as they are touched, so its row's format says nothing of any one of them.
Each is known by its shape instead: one with a field that format 3 has retired is old, and one with none means
the same in all three. So a retired name must never be used again in that struct.

Those formats kept only the text of an error. This is the one place that reads such a text, to learn a code,
the Steps that it blames, and the doubt that format 1 did not record.
"""

import re
from collections.abc import Callable

from argyll.model.definitions.plans import ROUNDED, Plan
from argyll.model.definitions.steps import Handling
from argyll.model.flows.failures import Code
from argyll.model.flows.state import CarryOver, Head, Item, StepState
from argyll.model.values.json import Json, JsonObject, loads
from argyll.store.forms.structs import from_json


def head(text: str) -> Head:
    fields = loads(text)
    return from_json(fields if _TODAYS[Head].issuperset(fields) else _head(fields), Head)


def record(name: str, fields: Json, kind: type, plan: Plan | None) -> Json:
    """Without the plan, work that format 1 left in doubt is not listed as needing attention."""
    if kind is Item and "invocation" not in fields:  # today's always has one
        return _item(fields, plan)
    if kind is StepState and not _TODAYS[StepState].issuperset(fields):
        return _step(fields, name.removeprefix("step/"))
    return _carry_over(fields) if kind is CarryOver else fields


def letter(fields: JsonObject) -> JsonObject:
    if fields["type"] not in ("report", "abort", "abandon"):
        return fields
    return fields | _failures(fields, failure="error", undo_failure="undo_error")


def event(type: str, data: JsonObject) -> JsonObject:
    if type in ("work_failed", "comp_failed", "step_failed", "flow_failed") and "code" not in data:
        return data | {"code": _failure(data["error"])["code"].value}
    return data


# Errors

_BLAME = re.compile(r"step ([\w.+-]+) failed: ", re.ASCII)
_STATUS = re.compile(r"HTTP (\d{3})\b")
_CODES = {  # the first that fits the start of the text; the words of a service or a script fit none
    Code.CANCELLED: r"cancelled(: |$)|abandoned before ",
    Code.STOPPED: r"(not called|stopped (waiting|following)) because |.* \(not retried because [a-z ]+\)$",
    Code.GAVE_UP: r"HTTP (5\d\d|429)\b|no (response|callback) within |the call (to|failed)"
    r"|response: the script asks for more than ",
    Code.SCRIPT: r"(script|request|response|predicate|(mapping|match) of .+?): ",
    Code.EXPIRED: r"no signal \S+ within ",
    Code.BAD_OUTPUT: r"the response is |output '|the outputs together ",
    Code.BAD_INPUT: r"required input no longer |for_each gives |feed input |input '|the signal's key "
    r"|the endpoint's placeholder |its (earlier work|for_each elements) ",
}


def _failure(error: str) -> JsonObject:
    steps = []
    while blame := _BLAME.match(error):
        steps.append(blame[1])
        error = error[blame.end() :]
    code = next((code for code, words in _CODES.items() if re.match(words, error, re.DOTALL)), Code.REFUSED)
    status = _STATUS.match(error)
    return {"code": code, "text": error, "steps": steps, "status": int(status[1]) if status else None}


def _failures(old: JsonObject, **names: str) -> JsonObject:
    return {new: _failure(old[name]) for new, name in names.items() if old.get(name) is not None}


def _taken(old: JsonObject, *same: str, **renamed: str) -> JsonObject:
    """Those of these fields that it has. A keyword gives the old name of a field that has a new one."""
    names = {name: name for name in same} | renamed
    return {new: old[name] for new, name in names.items() if name in old}


# Heads, Steps and what a retry was handed

_TODAYS = {kind: frozenset(kind.__struct_fields__) for kind in (Head, StepState)}


def _head(old: JsonObject) -> JsonObject:
    new = _taken(old, *_TODAYS[Head])
    if start := _taken(old, "fingerprint", "space_id", "tags"):
        new["start"] = start
    if "triggered_by" in old:
        new["start"] = start = start | {"chain": [old["triggered_by"]]}
    if "fingerprint" in old and not old.get("exact"):
        start["fingerprint"] = ROUNDED + old["fingerprint"]
    if "parent" in old:
        new["parent"] |= _taken(old, "afresh", "released", "reported", "waits_stopped")
        new["parent"] |= _failures(old, undo_failure="undo_error")
    if "live_children" in old:
        new["children"] = _taken(
            old, live="live_children", aborted="children_aborted", released="children_released"
        )
    if "took_keys" in old or "exclusive" in old:
        new["keys"] = "taken" if "took_keys" in old else "queued"
    if "status" in old:
        new["end"] = _taken(old, "cancelled", "deactivated_at", at="completed_at") | _failures(
            old, failure="error"
        )
    return new


def _step(old: JsonObject, step_id: str) -> JsonObject:
    new = _taken(old, *_TODAYS[StepState])
    status = old.get("status", "pending")
    if status == "pending":
        new["gathering"] = _taken(old, "intakes", "unwanted", "window", "tested", "accepted")
    if "work" in old:
        new["work"] |= _taken(old, "items", "unsettled", "standing", "output_bytes", busy_children="restless")
    if "undo" in old:
        new["undo"] |= _taken(old, whole="doomed", alone="undoing_alone")
    if "ended_at" in old:
        new["end"] = _taken(old, "order", "unsatisfied", "cause", at="ended_at")
    if status == "skipped":
        new["end"]["skip"] = old["error"]
    elif "error" in old:
        by_another = old.get("cause", step_id) != step_id
        new["failure"] = _failure(old["error"]) | ({"code": Code.STOPPED} if by_another else {})
    return new


def _carry_over(old: JsonObject) -> JsonObject:
    new = old | _taken(old, handed_to="heir")
    if "kept" in old:  # a result used to be kept only together with all of the Step's leftovers
        new["kept"] = {"items": old.get("leftovers", [])} | old["kept"]
    return new


# Work Items

_LEFT_DOUBT = re.compile(r"HTTP 5(?!03)\d\d|no (response|callback) within|the call (to|failed)").match
_WAS_UNUSABLE = re.compile(r"the response is ").match
_WAS_IN_PROGRESS = re.compile(r"HTTP 409\b").match
_WAS_FINAL = re.compile(r"HTTP 4(02|22)\b").match


def _item(old: JsonObject, plan: Plan | None) -> JsonObject:
    status = old.get("status", "pending")
    new = _taken(old, "token", "step", "place", "elements", "feed_values", "status", "started_at")
    new |= _taken(old, "completed_at", "outputs", "child", "attention", "stands", handed_to="heir")
    new["invocation"] = invocation = _taken(old, "sent", "unanswered", "follow")
    earlier = _taken(old, "folded", inputs="earlier_inputs", success="early_success", child="forebear")
    current = _taken(old, "retries", "token_refused_at") | _failures(old, failure="error")
    if status.startswith("compensat"):
        invocation |= _failures(old, failure="failure") | _doubt(old, "doubt", lambda _: False)
        if "failure" in old and old["failure"] == old.get("error"):  # no attempt to undo it has failed yet
            del current["failure"]
        new["compensation"] = current | _doubt(old, "undo_doubt", _undo_left_doubt)
        new["compensation"] |= _taken(
            old, sent="undo_sent", of="undo_of", alone="undo_alone", definition="undo_definition"
        )
        if "undo_sent" in old:  # when was not recorded, and this is the earliest that it can have been
            new["compensation"] |= _taken(old, first_sent_at="completed_at")
    else:
        invocation |= current | _doubt(old, "doubt", _work_left_doubt)
        if "undo_of" in old:
            earlier["undo_key_used"] = True
    if earlier:
        new["earlier"] = earlier

    if status in ("active", "compensating"):
        new["attempt"] = _taken(old, "claim", "slot", "connection_slot", "due_since", "span", "abandoned")
    if "attempt" in new or "between_follows" in old:
        new["turn"] = "under_way"
    elif "turn" in old:
        new["turn"] = "queued" if old["turn"] == "in_line" else old["turn"]
    if "due_at" in old:
        new["due"] = _taken(old, "hold", at="due_at")
    if "signal_key" in old:
        new["signal"] = _taken(old, key="signal_key", refused="signals_refused")
    return _unlisted_entry(old, plan) | new


def _doubt(old: JsonObject, name: str, from_error: Callable[[JsonObject], object]) -> JsonObject:
    """Format 1 recorded none, and format 2 none where the last error tells it rightly."""
    if name in old:
        return {"doubt": "open" if old[name] else "ended"}
    return {"doubt": "open"} if from_error(old) else {}


def _work_left_doubt(old: JsonObject) -> object:
    error = "" if "outputs" in old else old.get("error", "")  # 0.1 kept the error of work that succeeded late
    if old.get("status") == "failed" and "unanswered" not in old:  # 0.1 retried neither of these
        return _WAS_UNUSABLE(error) or ("retries" in old and _WAS_IN_PROGRESS(error))
    # Nothing tells whether a 503 was a problem. Work that has ended stays as it was listed.
    return _LEFT_DOUBT(error) or (old.get("status") != "failed" and error.startswith("HTTP 503"))


def _undo_left_doubt(old: JsonObject) -> object:
    error = old.get("error", "") if "undo_sent" in old else ""
    if old["status"] == "compensate_failed" and "retries" in old:  # nothing tells of the earlier attempts
        return not _WAS_FINAL(error)
    return _LEFT_DOUBT(error) or _WAS_UNUSABLE(error)


def _unlisted_entry(old: JsonObject, plan: Plan | None) -> JsonObject:
    """Format 1 had no entries. Format 2 recorded the doubt of every item that it gave one."""
    if old.get("status") == "compensate_failed" and "undo_doubt" not in old and "child" not in old:
        return {"attention": "not_undone"}
    is_compensated = plan and plan.steps[old["step"]].handling is Handling.COMPENSATED
    if is_compensated and old.get("status") == "failed" and "doubt" not in old and _work_left_doubt(old):
        return {"attention": "in_doubt"}
    return {}
