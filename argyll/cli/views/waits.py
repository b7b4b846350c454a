"""Signals, what waits for them, and the commands that would send them."""

import shlex
from collections.abc import Callable, Iterator, Sequence

from argyll.cli.errors import harmless
from argyll.cli.views import screen
from argyll.model.values.json import JsonObject
from argyll.sdk import Flow, OpenWait, SignalState

_MOST_COMMANDS = 8
_MOST_CHILDREN = 8


def print_sent(signal_id: str, signal: SignalState | None) -> None:
    if signal is None:
        fate = "was accepted"
    elif signal.status == "used":
        fate = f"went to {signal.step_id} in Flow {signal.flow_id}"
    elif signal.status == "kept":
        fate = f"is kept until {screen.moment(signal.expires_at)}, for the first Work Item that waits for it"
    else:
        fate = "has expired unused"
    screen.say("Signal ", (signal_id, "bold"), f" {fate}.")


def print_waits(waits: Sequence[OpenWait], has_more: bool, is_filtered: bool) -> None:
    has_assignees = any(each.assignee for each in waits)  # which are answered by their tokens
    screen.print_table(
        [
            "FLOW",
            "STEP",
            "SIGNAL",
            "KEY",
            *(["ASSIGNEE", "TOKEN"] if has_assignees else []),
            "SINCE",
            "UNTIL",
            "INPUTS",
        ],
        (
            [
                each.flow_id,
                each.step_id,
                each.signal,
                each.key,
                *([each.assignee or "", each.token] if has_assignees else []),
                screen.moment(each.since),
                screen.moment(each.until),
                list(screen.pairs(each.inputs)),
            ]
            for each in waits
        ),
        f"Nothing waits for {'such a' if is_filtered else 'a'} signal.",
        has_more,
    )


def print_commands(flow: Flow) -> None:
    """For each Step that waits for a signal."""
    for step_id, execution in flow.executions.items():
        waits = [
            (wait.signal, wait.key, token)
            for token, item in execution.work_items.items()
            for wait in item.waiting_for
            if wait.signal and wait.key
        ]
        if not waits:
            continue
        values = " ".join(
            dict.fromkeys(f"{name}=VALUE" for name, _ in values_taken(flow.plan.steps[step_id]))
        )
        verb = "you may add" if _loop(flow.plan.steps[step_id]) else "add"
        how = f"To send it, {verb} {values} to:" if values else "To send it:"
        screen.say((f"{step_id} waits for a signal", "yellow"), f". {how}")
        for name, key, token in waits[:_MOST_COMMANDS]:
            screen.say((f"  {_command(name, key, token)}", "cyan"))
        if len(waits) > _MOST_COMMANDS:
            screen.say((f"  and {len(waits) - _MOST_COMMANDS:,} more, which `argyll waits` lists", "dim"))


def print_commands_of_children(flow: Flow, read: Callable[[str], Flow]) -> None:
    """Each child costs a request, so only the first few are read."""
    children = _awaited_children(flow)
    for _ in range(_MOST_CHILDREN):
        if not children:
            return
        print_commands(child := read(children.pop(0)))
        children[:0] = _awaited_children(child)


def _awaited_children(flow: Flow) -> list[str]:
    items = (item for execution in flow.executions.values() for item in execution.work_items.values())
    return [wait.flow_id for item in items for wait in item.waiting_for if wait.flow_id]


def signal_of(step: JsonObject) -> str | None:
    name: str | None = (_loop(step) or step.get("wait", {})).get("signal")
    return name


def values_taken(step: JsonObject) -> Iterator[tuple[str, str]]:
    """The name and type of each of a signal's values: a wait's outputs, or the inputs of a loop."""
    for name, attribute in step["attributes"].items():
        options = attribute.get(role := attribute["role"], {})
        mapping = options.get("mapping", {})
        if _loop(step):
            is_taken = role in ("required", "optional") and not options.get("from")
        else:
            is_taken = role == "output" and "script" not in mapping
        if is_taken:
            yield mapping.get("name", name), attribute.get("type", "any")


def _loop(step: JsonObject) -> JsonObject:
    repeat: JsonObject = step.get("flow", {}).get("repeat", {})
    return repeat


def _command(name: str, key: str, token: str) -> str:
    if harmless(key) != key:  # spelled out for the terminal, it would be another key
        return "# this key can't be typed: take it from `argyll waits --json`"
    if name.startswith("-") or key.startswith("-"):
        return shlex.join(["argyll", "signal", "--token", token, "--", name, key])
    return shlex.join(["argyll", "signal", name, key, "--token", token])
