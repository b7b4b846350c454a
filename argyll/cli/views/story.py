"""A Flow as it unfolds, from its events."""

from collections.abc import Iterable

from argyll.cli.views import screen
from argyll.cli.views.flow import not_undone, print_attention
from argyll.sdk import Event, Flow

_TOLD = {
    "step_started": "started",
    "dispatch_deferred": "held",
    "work_retry_scheduled": "will retry",
    "output_mismatch": "mismatch",
    "step_completed": "done",
    "step_failed": "failed",
    "step_skipped": "skipped",
    "comp_retry_scheduled": "undoing",
    "comp_succeeded": "undone",
    "comp_failed": "not undone",
}
_SHOWN_APART = ("flow_id", "step_id")


def tell(events: Iterable[Event]) -> None:
    """A line for each turn that a Step takes, with the time since the start."""
    start = None
    causes: dict[str, str] = {}  # by receipt token: the event that schedules a retry doesn't say why
    for event in events:
        if event.type == "work_not_completed":
            causes[event.data["token"]] = event.data["error"]
        start = start or event.timestamp
        if word := _TOLD.get(event.type):
            seconds = (event.timestamp - start).total_seconds()
            detail = _detail(event, causes)
            screen.say(
                (f"{seconds:7.2f} s  ", "dim"),
                f"{event.data['step_id']:<16} ",
                screen.status(word, 12 if detail else 0),
                detail,
            )


def print_outcome(flow: Flow) -> None:
    if flow.status == "completed":
        screen.say(("Completed", "bold green"), f": {screen.value(flow.result)}" if flow.result else ".")
    else:
        screen.say(("Failed", "bold red"), f": {flow.error}")
    if flow.attention:
        print_attention(flow)
    elif stuck := not_undone(flow):
        screen.say(("Not undone", "bold red"), f": {', '.join(stuck)}. See: argyll show {flow.id}")


def print_event(event: Event) -> None:
    rest = {
        name: each for name, each in event.data.items() if name not in _SHOWN_APART and each not in ([], {})
    }
    about = "  ".join(filter(None, [event.data.get("step_id"), ", ".join(screen.pairs(rest))]))
    time = event.timestamp.astimezone().time().isoformat("milliseconds")
    screen.say((f"{event.sequence:>4}  {time}  ", "dim"), (f"{event.type:<22}", "bold"), about)


def _detail(event: Event, causes: dict[str, str]) -> str:
    if event.type == "work_retry_scheduled":
        return causes.pop(event.data["token"], "")
    if event.type == "comp_retry_scheduled":
        return f"retry {event.data['retry_count']} is due"
    data = event.data
    return data.get("error") or data.get("reason") or ", ".join(screen.pairs(data.get("outputs")))
