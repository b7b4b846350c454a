"""What a Service or Tasks holds: Steps with functions, and definitions of any kind to register with them."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeAlias

from argyll.model.values.json import JsonObject
from argyll.sdk._errors import DefinitionError
from argyll.sdk._references import Awaited, Definition
from argyll.sdk._steps import Step

Member: TypeAlias = Step[..., Any] | JsonObject

Bundle: TypeAlias = dict[str, Any]
"""Definitions, under the names that `apply` takes."""


class Members:
    """`advice` ends the error for two Steps with one id."""

    def __init__(self, advice: str) -> None:
        self.with_functions: dict[str, Step[..., Any]] = {}
        self._by_kind: dict[str, dict[str, Member]] = {"steps": {}}
        self._advice = advice

    def add(self, members: Iterable[Member], kind: str = "steps") -> None:
        """`kind` is that of a plain dict."""
        for each in members:
            own_kind, id = each.kind if isinstance(each, Definition) else kind, _id_of(each)
            if self._by_kind.setdefault(own_kind, {}).setdefault(id, each) is not each:
                advice = f"; {self._advice}" if own_kind == "steps" else ""
                raise DefinitionError(f"two {own_kind.capitalize()} have the id {id!r}{advice}")
            if isinstance(each, Step):
                self.with_functions[id] = each

    def check(self) -> None:
        """Such a string would wait for an Attribute that any start can give, and not for the Step."""
        steps = self._by_kind["steps"]
        described = {
            id: each._description() if isinstance(each, Step) else each for id, each in steps.items()
        }
        awaited, outputs = [], set()
        for id, step in described.items():
            for name, attribute in (step.get("attributes") or {}).items():
                if isinstance(attribute, Awaited):
                    awaited.append((id, name))
                elif isinstance(attribute, Mapping) and attribute.get("role") == "output":
                    outputs.add(name)
        for id, name in awaited:
            if name in steps and name not in outputs:
                raise DefinitionError(
                    f"Step {id}: after={name!r} names an Attribute, and no Step here gives it;"
                    f" to come after the Step {name}, pass the Step itself"
                )

    def bundle(self, define: Callable[[Any], JsonObject]) -> Bundle:
        """`define` gives the definition of a Step that has a function."""
        self.check()
        return {
            kind: [define(each) if isinstance(each, Step) else dict(each) for each in members.values()]
            for kind, members in self._by_kind.items()
        }


def _id_of(member: object) -> str:
    if isinstance(member, Step):
        return str(member.id)
    if isinstance(member, Mapping) and isinstance(id := member.get("id"), str):
        return id
    raise DefinitionError(f"a Service takes functions made Steps by @step, and {member!r} is none")
