"""Which names are sensitive: among some Steps, by their marks, and in one Flow, by what it has found."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator

from msgspec import Struct

from argyll.model.definitions.steps import Step

MASK = "[sensitive]"
SECRET_MASK = "[secret]"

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
        return bool(self.names or self.members)

    def __or__(self, other: "Sensitive") -> "Sensitive":
        members = {
            name: tuple(sorted({*self.members.get(name, ()), *other.members.get(name, ())}))
            for name in sorted({*self.members, *other.members})
        }
        return Sensitive(tuple(sorted({*self.names, *other.names})), members)

    def covers(self, name: str) -> bool:
        """Whether its value is hidden, or a part of it. No refusal may then depend on a guess at it."""
        return name in self.names or name in self.members

    def renamed(self, pairs: Iterable[tuple[str, str]]) -> "Sensitive":
        """As much as is about the first name of a pair, under the second."""
        new = {new: old for old, new in pairs}
        return Sensitive(
            tuple(sorted(name for name, old in new.items() if old in self.names)),
            {name: self.members[old] for name, old in sorted(new.items()) if old in self.members},
        )


NOTHING = Sensitive()


class Found(Struct, frozen=True, omit_defaults=True):
    """What a Flow has found in its outputs, or been told of by a relative. A record, and part of letters."""

    sensitive: Sensitive = NOTHING  # beyond its plan's
    texts: tuple[str, ...] = ()  # what those values hold: secrets, and a relative's sensitive strings
    damaged: bool = False  # for lack of an encryption key, a mask has taken a secret's place in an output

    def __bool__(self) -> bool:
        return bool(self.sensitive or self.texts or self.damaged)

    def __or__(self, other: "Found") -> "Found":
        texts = tuple(sorted({*self.texts, *other.texts}))
        return Found(self.sensitive | other.sensitive, texts, self.damaged or other.damaged)


NOTHING_FOUND = Found()


def sensitive_among(steps: Collection[Step], known: Sensitive = NOTHING) -> Sensitive:
    """What these Steps mark, what is known already, and every name to which the engine copies either."""
    names = {*known.names, *(name for step in steps for name in step.marked_sensitive)}
    if not (names or known.members):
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
    yield from step.carried
    if step.starts:
        passed = (*step.inputs, *outputs) if step.flow and not step.detach else step.inputs
        yield from ((each.name, each.invocation_name) for each in passed if each.rename)
    if step.wait and not step.wait.signal:  # a timer answers with its inputs
        given = {each.invocation_name: each.name for each in step.inputs}
        yield from (
            (given[each.invocation_name], each.name) for each in outputs if each.invocation_name in given
        )
