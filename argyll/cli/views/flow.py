"""Flows as they stand, their work that a person must see to, and what an action on them did."""

import shlex
from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import timedelta
from itertools import islice

from argyll.cli.views import screen
from argyll.cli.views.catalog import goals, in_order
from argyll.cli.views.screen import Cell, Part
from argyll.cli.views.waits import print_commands
from argyll.sdk import Attention, Execution, Flow, FlowSummary, Resolution, Wait, WorkItem

_MOST_NOTES = 8

_MOST_SHOWN = 10
_KINDS = {
    "not_undone": "was not undone",
    "in_doubt": "is in doubt",
    "kept": "is kept",
    "late_signal": "has a late signal",
    "not_folded": "was not folded",
}
_NEEDED = {"outputs": ["--output", "NAME=VALUE"], "fresh_key": ["--fresh-key"], "force": ["--force"]}


def print_flows(flows: Sequence[FlowSummary], has_more: bool = False, is_filtered: bool = False) -> None:
    screen.print_table(
        ["FLOW", "STATUS", "STARTED", "ATTENTION", "RETRIED BY", "TAGS", "CODE", "ERROR"],
        (
            [
                each.id,
                screen.status(each.phase if each.phase == "undoing" else each.status),
                screen.moment(each.timestamp),
                (str(each.attention or ""), "red"),
                each.retried_by or "",
                list(each.tags),
                each.code or "",
                each.error or "",
            ]
            for each in flows
        ),
        "No Flow matches." if is_filtered else "No Flows. Start one with `argyll run`.",
        has_more,
    )


def print_flow(flow: Flow) -> None:
    if flow.attention:
        print_attention(flow)
        screen.say()
    is_closing = flow.status != "active" and not flow.deactivated_at
    closing = ", with work or rollback still under way" if is_closing else ""
    screen.say("Flow ", (flow.id, "bold"), ": ", screen.status(flow.status), closing)
    for label, text in _facts(flow).items():
        if text:
            screen.say((f"{label:<9} ", "dim"), text)
    screen.say()
    rows = (_row(step_id, flow.executions[step_id]) for step_id in in_order(flow.plan))
    screen.print_table(["STEP", "PHASE", "TOOK", "DETAIL"], rows)
    for step_id, execution in flow.executions.items():
        for connection in dict.fromkeys(
            each.connection for each in _waits(execution) if each.kind == "paused"
        ):
            what = f"--connection {connection}" if connection else step_id
            screen.say((f"{step_id} is paused", "yellow"), f". To let it go on: argyll resume {what}")
    print_commands(flow)


def not_undone(flow: Flow) -> list[str]:
    """The Steps with a compensation that failed for good."""
    return [id for id, execution in flow.executions.items() if execution.phase == "not_undone"]


def _facts(flow: Flow) -> dict[str, str | None]:
    given = [(name, each) for name, values in flow.attributes.items() for each in values if not each.step]
    return {
        "Goals": goals(flow.plan),
        "Inputs": ", ".join(f"{name} = {screen.glimpse(each.value)}" for name, each in given),
        "Started": screen.moment(flow.created_at),
        "Ended": screen.moment(flow.deactivated_at),
        "Tags": ", ".join(flow.tags),
        "Keys": ", ".join(flow.exclusive),
        "Priority": None if flow.priority == "normal" else flow.priority,
        "Overdue": f"since {_after_start(flow, flow.warn_after)}" if flow.overdue else None,
        "Times out": None if flow.completed_at else _after_start(flow, flow.timeout),
        "Parent": flow.metadata.get("parent_flow_id"),
        "Retry of": flow.metadata.get("retry_of"),
        "Started by": flow.metadata.get("started_by"),
        "Trigger": flow.metadata.get("triggered_by"),
        "Retried": flow.retried_by and f"by {flow.retried_by}",
        "Result": ", ".join(screen.pairs(flow.result)),
        "Code": flow.code,
        "Error": flow.error,
        "In child": flow.failed_child,
    }


def _after_start(flow: Flow, ms: int | None) -> str | None:
    return screen.moment(flow.created_at + timedelta(milliseconds=ms)) if ms else None


def _row(step_id: str, execution: Execution) -> list[Cell]:
    took = "" if execution.duration is None else screen.duration(execution.duration)
    return [step_id, screen.status(execution.phase.replace("_", " ")), took, list(_details(execution))]


def _waits(execution: Execution) -> Iterator[Wait]:
    yield from execution.waiting_for
    for item in execution.work_items.values():
        yield from item.waiting_for


def _details(execution: Execution) -> Iterator[Part]:
    items = execution.work_items.values()
    if execution.error:
        yield execution.error
    if execution.code:
        yield f"code: {execution.code}", "dim"
    if execution.unsatisfied:
        yield f"lacks {', '.join(execution.unsatisfied)}"
    if execution.carried_over:
        yield "carried over from the Flow before", "dim"
    if len(items) > 1:
        counts = Counter(item.status.replace("_", " ") for item in items)
        yield f"{len(items)} Work Items: {', '.join(f'{n} {status}' for status, n in counts.items())}"
    yield from map(_waiting, execution.waiting_for)
    notes = Counter(note for item in items for note in _notes(item) if note not in (execution.error or ""))
    for note, times in islice(notes.items(), _MOST_NOTES):
        yield note if times == 1 else f"{note} ({times} items)"
    if len(notes) > _MOST_NOTES:
        yield f"and {len(notes) - _MOST_NOTES} more, which --json has", "dim"
    yield from screen.pairs(execution.outputs)


def _notes(item: WorkItem) -> Iterator[str]:
    yield from map(_waiting, item.waiting_for)
    if retries := _retries(item):
        yield retries
    if item.next_reminder_at:
        yield f"next reminder at {screen.moment(item.next_reminder_at)}"
    if item.progress is not None and item.waiting_for:
        yield f"progress: {screen.glimpse(item.progress)}"
    if item.error and item.status not in ("succeeded", "compensated"):
        yield f"last error: {item.error}" if item.waiting_for else item.error
    if item.in_doubt and item.status != "compensated":
        yield "the service may have done the work"
    if item.child_flow_id and not item.waiting_for:
        yield f"child Flow {item.child_flow_id}"


def _retries(item: WorkItem) -> str:
    count = item.max_retries and f"retry {item.retry_count} of {item.max_retries}"
    end = item.gives_up_at and f"gives up at about {screen.moment(item.gives_up_at)}"
    return ", ".join(each for each in (count, end) if isinstance(each, str))


def _waiting(wait: Wait) -> str:
    when = "at" if wait.kind in ("retry", "follow") else "until"
    return f"waits for {wait.text}" + (f", {when} {screen.moment(wait.until)}" if wait.until else "")


def print_attention(flow: Flow) -> None:
    entries = flow.attention
    for each in entries[:_MOST_SHOWN]:
        child = "" if each.flow_id == flow.id else f" in {each.flow_id}"
        what = f"{each.step_id}{child} {_KINDS.get(each.kind, each.kind)}"
        screen.say(("Needs attention: ", "bold red"), what, f": {each.error}" if each.error else "")
        screen.say((f"  receipt token {each.token}", "dim"))
        if each.sent:
            at = f" at {screen.moment(each.sent.at)}" if each.sent.at else ""
            screen.say(f"  Sent{at}: {each.sent.call}, with the key {each.sent.key}")
        for label, values in (("Inputs", each.inputs), ("Outputs", each.outputs)):
            if values:
                screen.say(f"  {label}: {', '.join(screen.pairs(values))}")
        if each.trying_until:
            screen.say(f"  The engine keeps trying until {screen.moment(each.trying_until)}.")
    if len(entries) > _MOST_SHOWN:
        screen.say((f"and {len(entries) - _MOST_SHOWN:,} more, which `argyll show --json` has", "dim"))
    first = entries[0]
    if first.choices:
        screen.say("Resolve it with one of:" if len(entries) == 1 else "Resolve the first with one of:")
    for choice in first.choices:
        options = [
            *_naming(first, entries),
            *(word for need in choice.needs for word in _NEEDED.get(need, [])),
        ]
        command = shlex.join(["argyll", "resolve", flow.id, choice.action, *options])
        screen.say((f"  {command}", "cyan"), (f"  # {choice.text}", "dim"))


def _naming(entry: Attention, entries: list[Attention]) -> list[str]:
    """The options that choose this entry and no other."""
    is_alone = Counter(each.step_id for each in entries)[entry.step_id] == 1
    return ["--step", entry.step_id] if is_alone else ["--token", entry.token]


def print_totals(verb: str, done: int, refused: int, matched: int) -> None:
    others = {"refused": refused, "left": matched - done - refused}
    rest = "".join(f", {count:,} {what}" for what, count in others.items() if count)
    screen.say((f"{verb} {done:,} of {screen.counted(matched, 'Flow')}{rest}.", "bold"))


def print_resolved(flow_id: str, action: Resolution, count: int) -> None:
    items = screen.counted(count, "Work Item")
    if action == "fold":
        made = screen.counted(count, "fold") if count else "no fold"
        screen.say(f"Made {made}. One that fails again stays listed, with its error: argyll show {flow_id}")
    elif not count:
        screen.say(
            f"Nothing that matches needs attention, or {action} does not fit it. See: argyll show {flow_id}"
        )
    elif action == "undo":
        screen.say(f"Undoing {items}. See how it went with: argyll show {flow_id}")
    else:
        screen.say(f"Recorded {items} as {'undone' if action == 'undone' else 'standing'}.")


def warn_of_folds(flow_id: str, feed_ids: Sequence[str]) -> None:
    screen.warn("Warning", f"{flow_id}: this work has folded, and still counts in: {', '.join(feed_ids)}")
