"""What resolving did, and what an action on many Flows will do and did."""

from collections.abc import Sequence

from argyll.cli.views import screen
from argyll.cli.views.flow import print_summaries
from argyll.sdk import FlowSummary, Resolution


def print_matches(flows: Sequence[FlowSummary], most: int) -> None:
    if not flows:
        screen.say("No Flow matches, so there is nothing to do.")
        return
    print_summaries(flows[:most])
    if len(flows) > most:
        screen.say((f"and {len(flows) - most:,} more, which --dry-run lists", "dim"))
    screen.say(("1 Flow matches." if len(flows) == 1 else f"{len(flows):,} Flows match.", "bold"))


def print_totals(verb: str, done: int, refused: int, matched: int) -> None:
    others = {"refused": refused, "left": matched - done - refused}
    rest = "".join(f", {count:,} {what}" for what, count in others.items() if count)
    screen.say((f"{verb} {done:,} of {screen.counted(matched, 'Flow')}{rest}.", "bold"))


def print_resolved(flow_id: str, action: Resolution, count: int) -> None:
    items = screen.counted(count, "Work Item")
    if not count:
        screen.say(f"Nothing that matches needs attention. See: argyll show {flow_id}")
    elif action == "undo":
        screen.say(f"Undoing {items}. See how it went with: argyll show {flow_id}")
    else:
        screen.say(f"Recorded {items} as {'undone' if action == 'undone' else 'standing'}.")


def warn_of_folds(flow_id: str, feed_ids: Sequence[str]) -> None:
    screen.warn("Warning", f"{flow_id}: this work has folded, and still counts in: {', '.join(feed_ids)}")
