"""What a Service or Tasks holds: Steps with functions, and definitions of any kind to register with them."""

import re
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
        steps = {
            id: each._description() if isinstance(each, Step) else each
            for id, each in self._by_kind["steps"].items()
        }
        _check_after(steps)
        _check_gates_see_money(steps)
        _check_keys_of_gates(steps)

    def bundle(self, define: Callable[[Any], JsonObject]) -> Bundle:
        """`define` gives the definition of a Step that has a function."""
        self.check()
        return {
            kind: [define(each) if isinstance(each, Step) else dict(each) for each in members.values()]
            for kind, members in self._by_kind.items()
        }


def _check_after(steps: Mapping[str, JsonObject]) -> None:
    """Such a string would wait for an Attribute that any start can give, and not for the Step."""
    awaited, outputs = [], set()
    for id, step in steps.items():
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


def _check_gates_see_money(steps: Mapping[str, JsonObject]) -> None:
    """A gate that has no type for a Decimal would compare text, in which "1000" is less than "900"."""
    decimals = {name for step in steps.values() for name in _of_type(step, "decimal")}
    for id, step in steps.items():
        if not step.get("require"):
            continue
        scripts = [each for each in (step["require"], step.get("predicate")) if isinstance(each, Mapping)]
        words = {word for each in scripts for word in re.findall(r"\w+", str(each.get("script")))}
        if untyped := _of_type(step, "any") & decimals & words:
            raise DefinitionError(
                f"Step {id}: it tests {min(untyped)!r}, which is a Decimal in another Step;"
                f" declare it so here too, as in inputs={{{min(untyped)!r}: Decimal}}"
            )


def _check_keys_of_gates(steps: Mapping[str, JsonObject]) -> None:
    """Every Flow would wait under that one key, and a yes would go to whichever had waited longest."""
    names = {name for step in steps.values() for name in step.get("attributes") or {}}
    for id, step in steps.items():
        key = wait.get("key") if isinstance(wait := step.get("wait"), Mapping) else None
        if step.get("require") and isinstance(key, str) and key in names:
            raise DefinitionError(
                f"Step {id}: its key is the text {key!r} in every Flow;"
                f" for that Attribute's value, write '{{{key}}}'"
            )


def _of_type(step: JsonObject, kind: str) -> set[str]:
    attributes = (step.get("attributes") or {}).items()
    return {name for name, each in attributes if isinstance(each, Mapping) and each.get("type") == kind}


def _id_of(member: object) -> str:
    if isinstance(member, Step):
        return str(member.id)
    if isinstance(member, Mapping) and isinstance(id := member.get("id"), str):
        return id
    raise DefinitionError(f"a Service takes functions made Steps by @step, and {member!r} is none")
