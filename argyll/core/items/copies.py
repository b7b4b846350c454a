"""How a name becomes sensitive while a Flow runs, and what it is then no longer used for.

An output that holds a secret of its call, or a copy of a sensitive string, keeps its value, and its name goes
into the Flow's `Found`. That is a record, so it is committed with the output or not at all. From then on the
name is hidden as if it were marked. A Flow tells a child, its parent or its retry as much as goes with the
values that it gives them.

With no encryption key nothing can be hidden, so a mask takes the secret's place, and the value is *damaged*.

| A value that is | Gives a tag | Is memoized | Is folded, or is a key | Is given to a Step |
| --------------- | ----------- | ----------- | ---------------------- | ------------------ |
| sensitive       | no          | no          | that fails             | yes                |
| damaged         | no          | no          | that fails             | that fails         |
"""

from collections.abc import Collection, Iterable

from argyll.core.state import masking
from argyll.core.state.flow import FOUND, Flow
from argyll.core.state.transition import Transition
from argyll.model.definitions.echoes import Copies
from argyll.model.definitions.sensitive import KEYS_VARIABLE, NOTHING_FOUND, SECRET_MASK, Found, Sensitive
from argyll.model.definitions.steps import Attribute, Step
from argyll.model.flows.effects import NewFlow
from argyll.model.values.json import JsonObject


def learn(t: Transition, found: Found) -> None:
    if found and (all_found := t.flow.found | found) != t.flow.found:
        t.flow.set_found(all_found)
        t.gather_texts_again()


def keep_secrets(t: Transition, produced: JsonObject) -> JsonObject:
    """Of outputs that have just been made of a call's answer."""
    held = {name: texts for name, value in produced.items() if (texts := t.secrets.found_in(value))}
    if held and not t.world.can_encrypt:
        learn(t, Found(damaged=True))
        return {name: t.secrets.masked_in(value) for name, value in produced.items()}
    _learn_held(t, held)
    return produced


def notice(t: Transition, produced: JsonObject) -> None:
    """Of an item's outputs, wherever they come from, before anything is made of them."""
    if t.flow.is_sensitive:
        beside = Copies(masking.strings_in(t.flow.sensitive, produced))
        names = [
            name
            for name, value in _shown(t.flow, produced).items()
            if beside.found_in(value) or masking.copies_in(t.flow).found_in(value)
        ]
        learn(t, Found(Sensitive(tuple(sorted(names)))))


def notice_in_mappings(t: Transition, produced: JsonObject, from_child: Collection[str]) -> None:
    """A mapping sees all of a child's Attributes, and so sensitive strings that this Flow does not have."""
    copies = Copies(from_child)
    shown = _shown(t.flow, produced)
    _learn_held(t, {name: texts for name, value in shown.items() if (texts := copies.found_in(value))})


def _shown(flow: Flow, produced: JsonObject) -> JsonObject:
    shown = masking.Masks(flow, lambda _: None).outputs(produced)
    return {name: value for name, value in shown.items() if value}


def _learn_held(t: Transition, held: dict[str, set[str]]) -> None:
    if held:
        learn(t, Found(Sensitive(tuple(sorted(held))), tuple(set[str]().union(*held.values()))))


def going_with(flow: Flow, values: JsonObject, pairs: Iterable[tuple[str, str]] | None = None) -> Found:
    """What a relative must know of these values. Each pair has a name here, and its name there."""
    if not flow.head.found:
        return NOTHING_FOUND
    sensitive = flow.sensitive.renamed(pairs or ((name, name) for name in values))
    hidden = [values[name] for name in sensitive.names if name in values]
    inside = masking.copies_in(flow).found_in(hidden).difference(masking.strings_in(sensitive, values))
    return Found(sensitive, tuple(sorted(inside)), flow.found.damaged)


def give_to_new_flow(flow: Flow, step: Step, given: JsonObject, new: NewFlow) -> None:
    """What goes with the inputs with which one of the Step's items starts it."""
    found = going_with(flow, given, [(each.name, each.invocation_name) for each in step.inputs])
    if found.sensitive:
        new.head.found, new.records[FOUND] = True, found


def hear(t: Transition, step: Step, response: JsonObject, found: Found) -> list[str]:
    """Takes in what goes with a child's answer. Returns the sensitive strings that a script could copy."""
    if not (found or t.flow.is_sensitive):
        return []
    outputs = ((each.invocation_name, each.name) for each in step.outputs if not each.transform)
    taken = found.sensitive.renamed([*outputs, *step.carried])
    # Those that this Flow knows already would make the record grow with every child of a fan-out.
    texts = [text for text in found.texts if taken and not masking.copies_in(t.flow).found_in(text)]
    learn(t, Found(taken, tuple(texts), found.damaged))
    if not (step.repeat or any(each.transform for each in step.outputs)):
        return []
    return [*found.texts, *masking.strings_in(t.graph.plan.sensitive | found.sensitive, response)]


def may_share(flow: Flow, step: Step, produced: JsonObject) -> bool:
    """Whether a memo may have this result. Guesses at its inputs could be tried against its key."""
    if not flow.head.found:
        return True
    hidden = {*flow.sensitive.names, *flow.sensitive.members}
    return hidden.isdisjoint(each.name for each in step.attributes) and not flow.is_damaged(produced)


def why_no_key(flow: Flow, attributes: Iterable[Attribute]) -> str | None:
    """Keys are stored and listed as they are."""
    name = next((each.name for each in attributes if each.name in flow.sensitive.names), None)
    return name and f"{has_become_sensitive(name)}, so it can't be a key"


def has_become_sensitive(name: str) -> str:
    return f"{name!r} holds a secret or a copy of a sensitive value"


def is_damaged(name: str) -> str:
    return (
        f"{name!r} has {SECRET_MASK} in place of a secret, which can be kept only if {KEYS_VARIABLE} is set"
    )
