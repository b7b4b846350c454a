"""The definitions of Steps that have no function, since the engine does their work: waits and sub-flows."""

import re
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from typing import Any, TypeAlias, Unpack

from argyll.model.definitions import waits
from argyll.model.errors import Invalid
from argyll.model.values.json import JsonObject
from argyll.sdk import _options
from argyll.sdk._client.bodies import Goals, Values
from argyll.sdk._converters import Slot, converter
from argyll.sdk._definitions import check_ids, common_fields, naming
from argyll.sdk._errors import DefinitionError
from argyll.sdk._options import CommonOptions, Duration, given, milliseconds, names, script
from argyll.sdk._types import to_json

Fields: TypeAlias = str | Iterable[str] | Mapping[str, Any] | type
"""One name, several, names with their types, or a record type such as a TypedDict."""


def sleep(
    id: str,
    duration: Duration | str | None = None,
    *,
    until: datetime | str | None = None,
    inputs: Fields = (),
    **options: Unpack[CommonOptions],
) -> JsonObject:
    """A Step that waits for a time. `"{name}"` takes the seconds, or the time, from that input."""
    with naming(f"sleep {id}"):
        if duration is None and until is None:
            raise DefinitionError("it needs a duration, or until=")
        return _wait(id, _time(duration, until, "duration"), inputs, (), options)


def wait_for(
    signal: str,
    key: str | None = None,
    *,
    id: str | None = None,
    outputs: Fields = (),
    timeout: Duration | str | None = None,
    until: datetime | str | None = None,
    otherwise: Values | None = None,
    inputs: Fields = (),
    **options: Unpack[CommonOptions],
) -> JsonObject:
    """A Step that waits for a signal, whose values are its outputs. `key` may have `{placeholders}`."""
    with naming(f"wait_for {signal}"):
        check_ids(signal)
        time = _time(timeout, until, "timeout")
        if otherwise is not None and not time:
            raise DefinitionError("otherwise= needs timeout= or until=, or time never runs out")
        block = time | given(signal=signal, key=key, otherwise=_values(otherwise))
        return _wait(signal if id is None else id, block, inputs, outputs, options)


def subflow(
    id: str,
    goals: Goals,
    *,
    inputs: Fields = (),
    outputs: Fields = (),
    space_id: str | None = None,
    max_concurrency: int | None = None,
    **options: Unpack[CommonOptions],
) -> JsonObject:
    """A Step that runs a child Flow towards `goals`, with these inputs, and takes these outputs from it."""
    with naming(f"subflow {id}"):
        if not isinstance(goals, Mapping):
            check_ids(*(goals := names(goals) if isinstance(goals, Iterable) else [goals]))
        definition = _definition(id, _slots(inputs, "inputs"), outputs, options)
        if max_concurrency is not None:
            definition.setdefault("work_config", {})["max_concurrency"] = max_concurrency
        return definition | {"type": "flow", "flow": given(goals=goals, space_id=space_id)}


def _wait(id: str, block: JsonObject, inputs: Fields, outputs: Fields, options: CommonOptions) -> JsonObject:
    try:
        needed = dict.fromkeys(waits.key_placeholders(block.get("key", "")), Slot("any"))
    except Invalid as mistake:
        raise DefinitionError(f"the key {mistake}") from None
    if name := waits.named_input(block.get("until")):
        needed[name] = Slot("string")
    if seconds := waits.named_input(block.get("for")):
        needed[seconds] = Slot("number")
    definition = _definition(id, needed | _slots(inputs, "inputs"), outputs, options)
    if seconds:  # the engine counts milliseconds
        attribute = definition["attributes"][options.get("names", {}).get(seconds, seconds)]
        if attribute["role"] == "feed":
            raise DefinitionError(f"the duration {seconds!r} can't come from a Feed")
        _map(attribute, f"{seconds} * 1000")
    return definition | {"type": "wait", "wait": block}


def _definition(id: str, inputs: dict[str, Slot], outputs: Fields, options: CommonOptions) -> JsonObject:
    """A Step with no outputs gets one that is named as it is, so that another Step can come after it."""
    _options.check(options, CommonOptions)
    declared = _slots(outputs, "outputs")
    definition = common_fields(id, inputs, declared or {id: Slot("boolean")}, options)
    if not declared:
        _map(definition["attributes"][options.get("names", {}).get(id, id)], "true")
    return definition


def _map(attribute: JsonObject, expression: str) -> None:
    attribute.setdefault(attribute["role"], {}).setdefault("mapping", {})["script"] = script(expression)


def _time(duration: Duration | str | None, until: datetime | str | None, option: str) -> JsonObject:
    if duration is not None and until is not None:
        raise DefinitionError(f"give {option} or until, not both")
    if isinstance(until, datetime):
        until = until.astimezone(UTC).isoformat()
    if not isinstance(duration, str):
        return given(until=until, **{"for": milliseconds(duration, option)})
    if not re.fullmatch(r"\{[A-Za-z_]\w*\}", duration):
        raise DefinitionError(f'{option} is seconds, a timedelta or an "{{input}}", not {duration!r}')
    return {"for": duration}


def _slots(fields: Fields, what: str) -> dict[str, Slot]:
    if isinstance(fields, Mapping):
        return {name: Slot(converter(kind, f"the type of {name!r}").type) for name, kind in fields.items()}
    if not isinstance(fields, type):
        return dict.fromkeys(names(fields), Slot("any"))
    if (found := converter(fields, what).fields()) is None:
        raise DefinitionError(f"{what} needs names: write {{NAME: {fields.__name__}}}")
    return found


def _values(values: Values | None) -> JsonObject | None:
    try:
        plain = to_json(values)
    except (TypeError, ValueError) as error:
        raise DefinitionError(f"otherwise= is not JSON: {error}") from None
    if not isinstance(plain, dict | None):
        raise DefinitionError("otherwise= gives the outputs by name, in a dict or a Pydantic model")
    return plain
