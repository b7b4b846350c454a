"""The work in a Flow that a person must see to, and the commands that settle it."""

import shlex
from collections import Counter

from argyll.cli.views import screen
from argyll.sdk import Attention, Flow

_MOST_SHOWN = 10
_KINDS = {"not_undone": "was not undone", "in_doubt": "is in doubt"}
_CHOICES = {
    "undo": "call the compensation",
    "undone": "it was undone by hand, or never happened",
    "stands": "it happened, and may stay",
}


def print_attention(flow: Flow) -> None:
    entries = flow.attention
    for each in entries[:_MOST_SHOWN]:
        child = "" if each.flow_id == flow.id else f" in {each.flow_id}"
        what = f"{each.step_id}{child} {_KINDS.get(each.kind, each.kind)}"
        screen.say(("Needs attention: ", "bold red"), what, f": {each.error}" if each.error else "")
        screen.say((f"  receipt token {each.token}", "dim"))
    if len(entries) > _MOST_SHOWN:
        screen.say((f"and {len(entries) - _MOST_SHOWN:,} more, which `argyll show --json` has", "dim"))
    first = entries[0]
    screen.say("Resolve it with one of:" if len(entries) == 1 else "Resolve the first with one of:")
    for action, meaning in _CHOICES.items():
        command = shlex.join(["argyll", "resolve", flow.id, action, *_naming(first, entries)])
        screen.say((f"  {command}", "cyan"), (f"  # {meaning}", "dim"))


def _naming(entry: Attention, entries: list[Attention]) -> list[str]:
    """The options that choose this entry and no other."""
    is_alone = Counter(each.step_id for each in entries)[entry.step_id] == 1
    return ["--step", entry.step_id] if is_alone else ["--token", entry.token]
