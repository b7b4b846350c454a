"""What a root Flow is found by: its goals, its tags and the values of indexed Attributes."""

from collections.abc import Iterable, Iterator

from argyll.core.state.transition import Transition
from argyll.model.definitions.plans import Plan
from argyll.model.flows.labels import Label, LabelKind, values_in
from argyll.model.flows.messages import Tags
from argyll.model.flows.state import Head
from argyll.model.values.digests import digest
from argyll.model.values.json import Json, JsonObject, dumps

_MOST_TAGS = 100
_LONGEST_TAG = 500


def add(t: Transition, kind: LabelKind, values: Iterable[str]) -> None:
    if not t.head.parent:
        t.effects.labels += [(t.head.id, Label(kind, value)) for value in values]


def add_first(t: Transition, head: Head, plan: Plan) -> None:
    """Those of a new root, which is this transition's Flow or one that it starts."""
    found = [Label(LabelKind.GOAL, goal) for goal in plan.all_goals]
    found += [Label(LabelKind.TAG, tag) for tag in head.start.tags]
    found += [Label(LabelKind.LINE, head.line_key)] if head.line_key else []
    t.effects.labels += [(head.id, label) for label in found]


def index(t: Transition, values: JsonObject) -> None:
    """Tags the root with those of these Attributes that are indexed, unless they have become sensitive."""
    if t.graph.indexed:
        names = (name for name in values if name in t.graph.indexed and name not in t.flow.sensitive.names)
        add_tags(
            t, (tag for name in names for tag in _tags(name, values[name]) if not t.flow.is_damaged(tag))
        )


def add_tags(t: Transition, tags: Iterable[str]) -> None:
    """A child keeps them too, so that it tells its root of each only once."""
    room = _MOST_TAGS - len(t.head.indexed)
    if not (new := tuple(tag for tag in dict.fromkeys(tags) if tag not in t.head.indexed)[:room]):
        return
    t.head.indexed += new
    add(t, LabelKind.TAG, new)
    add(t, LabelKind.VALUE, values_in(new))
    if t.head.parent:
        t.post(t.head.root_id, f"tags/{digest(t.head.id, new)[:32]}", Tags(new))


def _tags(name: str, value: Json) -> Iterator[str]:
    for each in value if isinstance(value, list) else [value]:
        if isinstance(each, str | int | float) and not isinstance(each, bool):
            tag = f"{name}:{each if isinstance(each, str) else dumps(each)}"
            if len(tag) <= _LONGEST_TAG:
                yield tag
