"""Which names are sensitive among some Steps, be they a plan's or the whole catalog's."""

from collections import defaultdict
from collections.abc import Collection, Iterator

from msgspec import Struct

from argyll.model.definitions.steps import Step

MASK = "[sensitive]"

# The keys with which their values are encrypted.
KEYS_VARIABLE = "ARGYLL_ENCRYPTION_KEYS"
KEY_BYTES = 32
HOW_TO_MAKE_ONE = f"make one with `openssl rand -base64 32`, and give it to every process in {KEYS_VARIABLE}"


class Sensitive(Struct, frozen=True, omit_defaults=True):
    """Part of a plan, and so a stored form."""

    names: tuple[str, ...] = ()  # sorted
    # A for_each Step lists each output beside its item's elements. These are the sensitive ones, by output.
    members: dict[str, tuple[str, ...]] = {}

    def __bool__(self) -> bool:
        return bool(self.names)


NOTHING = Sensitive()


def sensitive_among(steps: Collection[Step], known: Sensitive = NOTHING) -> Sensitive:
    """What these Steps mark, what is known already, and every name to which the engine copies either."""
    names = {*known.names, *(name for step in steps for name in step.marked_sensitive)}
    if not names:
        return NOTHING
    copies = [pair for step in steps for one, other in _copies(step) for pair in ((one, other), (other, one))]
    while reached := {target for source, target in copies if source in names} - names:
        names |= reached

    members = defaultdict(set[str], {name: set(keys) for name, keys in known.members.items()})
    for step in steps:
        for spread in (each for each in step.inputs if each.for_each):
            for output in step.outputs:
                copies.append((spread.name, output.name))
                if spread.name in names:
                    members[output.name].add(spread.invocation_name)
    while behind := [(source, target) for source, target in copies if members[source] - members[target]]:
        for source, target in behind:
            members[target] |= members[source]
    listed = {name: tuple(sorted(keys)) for name, keys in sorted(members.items()) if keys}
    return Sensitive(tuple(sorted(names)), {name: listed[name] for name in listed if name not in names})


def _copies(step: Step) -> Iterator[tuple[str, str]]:
    """The pairs of names between which the Step passes a value on, with no service or script between."""
    outputs = [each for each in step.outputs if not each.transform]
    if step.flow:
        yield from ((each.name, each.invocation_name) for each in (*step.inputs, *outputs) if each.rename)
    elif step.wait and not step.wait.signal:  # a timer answers with its inputs
        given = {each.invocation_name: each.name for each in step.inputs}
        yield from (
            (given[each.invocation_name], each.name) for each in outputs if each.invocation_name in given
        )
