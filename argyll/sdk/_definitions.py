"""What the definitions of all types of Step share, and those of waits and sub-flows, which have no function.

Options go by the function's own names. `names` alone says what the Flow calls a value.
"""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import Any, Literal, TypeAlias, TypedDict, Unpack, cast

from argyll.model.definitions import waits
from argyll.model.errors import Invalid
from argyll.model.limits import ID
from argyll.model.values.json import Json, JsonObject
from argyll.sdk import _options
from argyll.sdk._client.bodies import Values
from argyll.sdk._converters import Slot, converter
from argyll.sdk._errors import DefinitionError
from argyll.sdk._options import (
    CommonOptions,
    CompensatorOptions,
    Duration,
    given,
    handling,
    listed,
    milliseconds,
    names,
    script,
)
from argyll.sdk._references import Awaited, Goals, Reference, StepId, goals_of, id_of, ids_of, with_ids
from argyll.sdk._types import to_json

Slots = Mapping[str, Slot]

Fields: TypeAlias = str | Iterable[str] | Mapping[str, Any] | type
"""One name, several, names with their types, or a record type such as a TypedDict."""

Remind: TypeAlias = tuple[Duration | Iterable[Duration], Goals]
"""A time or several, from the start of the wait, and the goals of the Flow that starts at each."""


class DetachOptions(TypedDict, total=False):
    """As in a start. The texts may hold `{placeholders}`, each of which is an input."""

    id: str
    tags: str | Sequence[str]
    exclusive: str | Sequence[str]
    priority: Literal["high", "normal", "low"]
    tenant: str
    warn_after: Duration
    timeout_after: Duration


def common_fields(
    id: str, inputs: Slots, outputs: Slots, options: CommonOptions, compensated: Collection[str] = ()
) -> JsonObject:
    check_ids(id, *(each if isinstance(each, str) else each[0] for each in _feeds(options).values()))
    work = given(parallelism=options.get("parallelism"), on_failure=options.get("on_failure"))
    return given(
        id=id,
        name=options.get("name"),
        description=options.get("description"),
        tags=names(options.get("tags", ())),
        strict=options.get("strict") or None,
        handling=handling(options),
        after=[str(each) for each in _after(options) if isinstance(each, StepId)] or None,
        predicate=script(options.get("when")),
        require=script(options.get("require")),
        attributes=attributes(inputs, outputs, options, compensated),
        work_config=work or None,
    )


def _after(options: CommonOptions) -> list[str]:
    return ids_of(options.get("after", ()))


def _awaited(options: CommonOptions) -> list[str]:
    return [each for each in _after(options) if not isinstance(each, StepId)]


def check_ids(*ids: str) -> None:
    for id in ids:
        if not (isinstance(id, str) and ID.fullmatch(id)):
            raise DefinitionError(f"{id!r} is no id: ids are 1 to 200 of A-Z a-z 0-9 _ . + -")


@contextmanager
def naming(subject: str) -> Iterator[None]:
    """Begins the text of a mistake with what it is in."""
    try:
        yield
    except DefinitionError as mistake:
        raise DefinitionError(f"{subject}: {mistake}") from None


def attributes(
    inputs: Slots, outputs: Slots, options: CommonOptions, compensated: Collection[str] = ()
) -> dict[str, JsonObject]:
    _check_options(inputs, outputs, options)
    found = {name: _input(name, each, options) for name, each in inputs.items()}
    found |= {name: Awaited(_input(name, Slot("any"), options)) for name in _awaited(options)}
    for name, output in outputs.items():
        if name in found:
            raise DefinitionError(f"{name!r} is both an input and an output; give the output another name")
        found[name] = {"role": "output", "type": output.type}
    if options.get("on_failure") == "continue" and "failures" not in inputs:
        found["failures"] = {"role": "output", "type": "array"}  # the engine fills it
    flags = {
        "indexed": names(options.get("indexed", ())),
        "sensitive": _sensitive(inputs, options),
        "compensated": compensated,
    }
    for name, attribute in found.items():
        attribute |= {flag: True for flag, flagged in flags.items() if name in flagged}
    return _as_the_flow_names_them(found, options.get("names", {}))


def check_compensator(takes: Slots, inputs: Slots, outputs: Slots, options: CompensatorOptions) -> None:
    """A compensator that can't take what it is sent would be found out only in a rollback."""
    offered = {**inputs, **outputs}
    for name, each in takes.items():
        if name not in offered:
            raise DefinitionError(f"{name!r} is no input or output of the Step, which has {listed(offered)}")
        if each.type != (sent := offered[name].type) and not _may_agree({each.type, sent}):
            raise DefinitionError(f"{name!r} is a JSON {each.type} here, and a JSON {sent} in the Step")
        if each.is_certain and name in outputs and options.get("when") == "attempted":
            raise DefinitionError(
                f'with when="attempted" it may be called without the output {name!r}, so that needs a default'
            )
        if each.is_certain and not offered[name].is_certain:
            raise DefinitionError(f"{name!r} may be absent in the Step, so it needs a default here")


def _feeds(options: CommonOptions) -> Mapping[str, str | tuple[str, str]]:
    """The options have been through `with_ids`."""
    return cast(Mapping[str, Any], options.get("feeds", {}))


def _may_agree(types: set[str]) -> bool:
    return "any" in types or types in ({"decimal", "string"}, {"decimal", "number"})


def _sensitive(inputs: Slots, options: CommonOptions) -> list[str]:
    return [*names(options.get("sensitive", ())), *(name for name, each in inputs.items() if each.is_secret)]


def _check_options(inputs: Slots, outputs: Slots, options: CommonOptions) -> None:
    after, feeds = _awaited(options), _feeds(options)
    if received := inputs.keys() & after:
        raise DefinitionError(f"{min(received)!r} is an input, so the Step waits for it without after=")
    wired = [name for name in inputs if name not in feeds]
    optional = [name for name in wired if not inputs[name].is_certain]
    collected, flagged = [*wired, *after], [*wired, *after, *outputs]
    _check_named("feeds", feeds, inputs, "inputs")
    keys = [each[1] for each in feeds.values() if not isinstance(each, str)]
    _check_named("feeds", keys, [name for name in collected if name not in optional], "required inputs")
    _check_named("for_each", names(options.get("for_each", ())), wired, "inputs that read no Feed")
    _check_named("deadlines", options.get("deadlines", {}), optional, "optional inputs")
    _check_named("providers", options.get("providers", {}), collected, "inputs that read no Feed")
    _check_named("collect", options.get("collect", {}), collected, "inputs that read no Feed")
    _check_named("match", options.get("match", {}), collected, "inputs that read no Feed")
    _check_named("names", options.get("names", {}), flagged, "outputs, and inputs that read no Feed,")
    indexed, sensitive = names(options.get("indexed", ())), _sensitive(inputs, options)
    _check_named("indexed", indexed, flagged, "outputs, and inputs that read no Feed,")
    _check_named("sensitive", sensitive, flagged, "outputs, and inputs that read no Feed,")
    if both := set(indexed) & set(sensitive):
        raise DefinitionError(f"{min(both)!r} is sensitive, so it can't be indexed: every reader sees tags")
    for name, collect in options.get("collect", {}).items():
        if name in inputs and name not in names(options.get("for_each", ())):
            _check_collect(name, inputs[name], collect)


def _check_collect(name: str, slot: Slot, collect: str) -> None:
    if collect in ("some", "all") and slot.type not in ("array", "any"):
        raise DefinitionError(f"collecting {collect} gives {name!r} a list, so its type must be list[...]")
    if collect == "none" and slot.is_certain:
        raise DefinitionError(f"collecting none gives {name!r} no value: name it in after=, not as an input")


def _input(name: str, slot: Slot, options: CommonOptions) -> JsonObject:
    if name in (feeds := _feeds(options)):
        feed = feeds[name]
        if isinstance(feed, str):
            return {"role": "feed", "type": slot.type, "feed": {"id": feed}}
        key = options.get("names", {}).get(feed[1], feed[1])
        return {"role": "feed", "type": slot.type, "feed": {"id": feed[0], "key": key}}
    role = "required" if slot.is_certain else "optional"
    fans_out = name in names(options.get("for_each", ()))
    block = given(
        for_each=fans_out or None,
        deadline=milliseconds(options.get("deadlines", {}).get(name), "deadlines"),
        collect=options.get("collect", {}).get(name),
        match=script(options.get("match", {}).get(name)),
        default=None if fans_out else slot.default,
    )
    if name in (providers := options.get("providers", {})):
        if not providers[name]:
            raise DefinitionError(f"the option providers names no Step for {name!r}")
        block["from"] = ids_of(providers[name])
    return {"role": role, "type": "array" if fans_out else slot.type} | ({role: block} if block else {})


def _as_the_flow_names_them(found: dict[str, JsonObject], renamed: Mapping[str, str]) -> JsonObject:
    named: JsonObject = {}
    for own_name, attribute in found.items():
        if not 0 < len(name := renamed.get(own_name, own_name)) <= 200:
            raise DefinitionError(f"the name of an Attribute has 1 to 200 characters, unlike {name[:200]!r}")
        if named.setdefault(name, attribute) is not attribute:
            raise DefinitionError(f"the option names gives two Attributes the name {name!r}")
        if name != own_name:
            attribute.setdefault(attribute["role"], {})["mapping"] = {"name": own_name}
    return named


def _check_named(option: str, named: Iterable[str], allowed: Collection[str], what: str) -> None:
    for name in named:
        if name not in allowed:
            raise DefinitionError(
                f"the option {option} names {name!r}, and its {what} are: {listed(allowed)}"
            )


def sleep(
    id: str,
    duration: Duration | str | None = None,
    *,
    until: datetime | str | None = None,
    remind: Remind | None = None,
    inputs: Fields = (),
    **options: Unpack[CommonOptions],
) -> JsonObject:
    """A Step that waits for a time. `"{name}"` takes the seconds, or the time, from that input."""
    with naming(f"sleep {id}"):
        if duration is None and until is None:
            raise DefinitionError("it needs a duration, or until=")
        return _wait(
            id, _time(duration, until, "duration") | given(remind=_remind(remind)), inputs, (), options
        )


def wait_for(
    signal: str,
    key: str | None = None,
    *,
    id: str | None = None,
    outputs: Fields = (),
    timeout: Duration | str | None = None,
    until: datetime | str | None = None,
    otherwise: Values | None = None,
    remind: Remind | None = None,
    assignee: str | None = None,
    inputs: Fields = (),
    **options: Unpack[CommonOptions],
) -> JsonObject:
    """A Step that waits for a signal, whose values are its outputs. `key` may have `{placeholders}`."""
    with naming(f"wait_for {signal}"):
        check_ids(signal)
        time = _time(timeout, until, "timeout")
        if otherwise is not None and not time:
            raise DefinitionError("otherwise= needs timeout= or until=, or time never runs out")
        block = time | given(
            signal=signal, key=key, assignee=assignee, otherwise=_values(otherwise), remind=_remind(remind)
        )
        return _wait(signal if id is None else id, block, inputs, outputs, options)


def approval(
    id: str,
    key: str | None = None,
    *,
    inputs: Fields = (),
    timeout: Duration | str | None = None,
    remind: Remind | None = None,
    assignee: str | None = None,
    **options: Unpack[CommonOptions],
) -> JsonObject:
    """A wait for the signal `id`, which must bring `approved: true`. A no, or silence, fails the Step.

    With an `assignee`, only that name or group may answer, or an admin.
    """
    own = options.get("require")
    options["require"] = "approved == true" + (f" && ({own})" if own else "")
    with naming(f"approval {id}"):
        check_ids(id)
        block = _time(timeout, None, "timeout") | given(
            signal=id, key=key, assignee=assignee, remind=_remind(remind)
        )
        return _wait(id, block, inputs, {"approved": bool}, options)


def subflow(
    id: str,
    goals: Goals,
    *,
    inputs: Fields = (),
    outputs: Fields = (),
    space_id: Reference | None = None,
    max_concurrency: int | None = None,
    detach: bool | DetachOptions = False,
    **options: Unpack[CommonOptions],
) -> JsonObject:
    """A Step that runs a child Flow towards `goals`, with these inputs, and takes these outputs from it.

    With `detach` it starts a Flow that goes on by itself, and the only output to be had is `flow_id`.
    """
    with naming(f"subflow {id}"):
        block, texts = _detach(detach, _slots(outputs, "outputs")) if detach is not False else (None, [])
        definition = _definition(
            id, _placeholders(texts, "detach=") | _slots(inputs, "inputs"), outputs, options
        )
        return _flow(definition, goals, space_id, max_concurrency, detach=block)


def repeat(
    id: str,
    goals: Goals,
    *,
    until: str,
    max: int,
    carry: Mapping[str, str] | None = None,
    delays: Duration | Iterable[Duration] = (),
    signal: str | None = None,
    key: str | None = None,
    on_max: Literal["fail", "continue"] | None = None,
    inputs: Fields = (),
    outputs: Fields = (),
    space_id: Reference | None = None,
    max_concurrency: int | None = None,
    **options: Unpack[CommonOptions],
) -> JsonObject:
    """A loop: it runs a child Flow towards `goals` again and again, and takes these outputs from the last.

    `carry` names, for an input of the next pass, the Attribute of this pass that gives it.
    """
    with naming(f"repeat {id}"):
        if "for_each" in options:
            raise DefinitionError("a loop takes no for_each: give that to a subflow whose goal is the loop")
        if key and not signal:
            raise DefinitionError("key= needs a signal= to wait for")
        needed = _placeholders([key or ""], "the key") | dict.fromkeys(carry or (), Slot("any"))
        block = given(
            until=script(until),
            max=max,
            carry=dict(carry) if carry else None,
            delays=_durations(delays, "delays") or None,
            signal=signal,
            key=key,
            on_max=on_max,
        )
        definition = _definition(id, needed | _slots(inputs, "inputs"), outputs, options)
        return _flow(definition, goals, space_id, max_concurrency, repeat=block)


def _flow(
    definition: JsonObject,
    goals: Goals,
    space_id: Reference | None,
    max_concurrency: int | None,
    **block: Json,
) -> JsonObject:
    if max_concurrency is not None:
        definition.setdefault("work_config", {})["max_concurrency"] = max_concurrency
    return definition | {
        "type": "flow",
        "flow": given(goals=_goals(goals), space_id=id_of(space_id), **block),
    }


def _goals(goals: Goals) -> Json:
    if isinstance(found := goals_of(goals), list):
        check_ids(*found)
    return found


def _detach(detach: bool | DetachOptions, outputs: Slots) -> tuple[Json, list[str]]:
    """Its wire form, and its texts."""
    if others := outputs.keys() - {"flow_id"}:
        raise DefinitionError(f"nobody waits for a detached Flow, so it gives flow_id but no {min(others)!r}")
    if not isinstance(detach, Mapping):
        return detach, []
    _options.check(detach, DetachOptions)
    tags, keys = names(detach.get("tags", ())), names(detach.get("exclusive", ()))
    block = given(
        **{name: detach.get(name) for name in ("id", "priority", "tenant")},
        tags=tags or None,
        exclusive=keys or None,
        warn_after=milliseconds(detach.get("warn_after"), "warn_after"),
        timeout=milliseconds(detach.get("timeout_after"), "timeout_after"),
    )
    return block or True, [detach.get("id", ""), detach.get("tenant", ""), *tags, *keys]


def _remind(remind: Remind | None) -> JsonObject | None:
    if remind is None:
        return None
    if not (isinstance(remind, tuple | list) and len(remind) == 2):
        raise DefinitionError("remind= is a pair: a time or several, and then the goals")
    return {"after": _durations(remind[0], "remind"), "goals": _goals(remind[1])}


def _durations(one_or_more: Duration | Iterable[Duration], option: str) -> list[int | None]:
    several = one_or_more if isinstance(one_or_more, Iterable) else [one_or_more]
    return [milliseconds(each, option) for each in several]


def _placeholders(texts: Iterable[str], what: str) -> dict[str, Slot]:
    """Each is an input."""
    try:
        return {name: Slot("any") for text in texts for name in waits.key_placeholders(text)}
    except Invalid as mistake:
        raise DefinitionError(f"{what} {mistake}") from None


def _wait(id: str, block: JsonObject, inputs: Fields, outputs: Fields, options: CommonOptions) -> JsonObject:
    needed = _placeholders([block.get("key", "")], "the key")
    needed |= _placeholders([block.get("assignee", "")], "the assignee")
    if name := waits.named_input(block.get("until")):
        needed[name] = Slot("string")
    if seconds := waits.named_input(block.get("for")):
        needed[seconds] = Slot("any")
    definition = _definition(id, needed | _slots(inputs, "inputs"), outputs, options)
    if seconds:  # the engine takes milliseconds, or the text that a timedelta is in JSON
        attribute = definition["attributes"][options.get("names", {}).get(seconds, seconds)]
        if attribute["role"] == "feed":
            raise DefinitionError(f"the duration {seconds!r} can't come from a Feed")
        _map(attribute, f"case {{string({seconds}) == {seconds}: {seconds}, {seconds} * 1000}}")
    return definition | {"type": "wait", "wait": block}


def _definition(id: str, inputs: dict[str, Slot], outputs: Fields, options: CommonOptions) -> JsonObject:
    """A Step with no outputs gets one that is named as it is, so that another Step can come after it."""
    _options.check(options := with_ids(options), CommonOptions)
    declared = _slots(outputs, "outputs")
    inputs = inputs | {name: Slot("any") for name in names(options.get("for_each", ())) if name not in inputs}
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
