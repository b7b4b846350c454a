"""Wherever an id is asked for, the Step or the definition itself will do."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias

from argyll.model.values.json import JsonObject


class HasId(Protocol):
    @property
    def id(self) -> str: ...


if TYPE_CHECKING:
    Reference: TypeAlias = str | HasId | Mapping[str, Any]
else:
    Reference = str  # options are checked against their types once `with_ids` has put ids in them

Goals: TypeAlias = Reference | Iterable[Reference]
"""One Step, several, or `{"steps": [...], "else": goals}`."""


class Definition(dict[str, Any]):
    """What `space`, `feed`, `schedule`, `trigger` and `connection` give: plain JSON that knows its kind."""

    kind: str

    @classmethod
    def of(cls, kind: str, fields: JsonObject) -> "Definition":
        definition = cls(fields)
        definition.kind = kind
        return definition


class StepId(str):
    """In `after=`, where a plain string is the name of an Attribute."""


class Awaited(dict[str, Any]):
    """The Attribute that such a string makes, so that a Service can tell if a Step was meant."""


def id_of(reference: Any) -> Any:
    """Anything else is left as it is, for whoever checks the id."""
    if isinstance(reference, Mapping):
        return reference.get("id", reference)
    return getattr(reference, "id", reference)


def ids_of(one_or_more: Any) -> list[Any]:
    is_one = isinstance(one_or_more, str | Mapping) or not isinstance(one_or_more, Iterable)
    return [id_of(each) for each in ([one_or_more] if is_one else one_or_more)]


def goals_of(goals: Goals) -> list[str] | JsonObject:
    if not isinstance(goals, Mapping) or "id" in goals:
        return ids_of(goals)
    readers = {"steps": ids_of, "else": goals_of}
    return {
        name: readers[name](each) if name in readers and each is not None else each
        for name, each in goals.items()
    }


def _marked(reference: Any) -> Any:
    id = id_of(reference)
    return StepId(id) if isinstance(id, str) and not isinstance(reference, str) else id


def with_ids(options: Mapping[str, Any]) -> Any:
    """A Step's options, with an id in place of each definition that they name."""
    named = dict(options)
    if "after" in named:
        earlier = named["after"]
        is_one = isinstance(earlier, str | Mapping) or not isinstance(earlier, Iterable)
        named["after"] = [_marked(each) for each in ([earlier] if is_one else earlier)]
    if "connection" in named:
        named["connection"] = id_of(named["connection"])
    if isinstance(providers := named.get("providers"), Mapping):
        named["providers"] = {name: ids_of(each) for name, each in providers.items()}
    if isinstance(feeds := named.get("feeds"), Mapping):
        named["feeds"] = {
            name: tuple(ids_of(each)) if isinstance(each, tuple | list) else id_of(each)
            for name, each in feeds.items()
        }
    return named
