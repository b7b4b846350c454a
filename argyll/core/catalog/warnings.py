"""What a catalog write allows, though it is unlikely to be what its author meant."""

import re
from collections.abc import Iterable, Iterator, Sequence

from argyll.core.catalog.feed_changes import Stored, new_versions
from argyll.core.planning.planner import aim_of, check_start, make_plan
from argyll.model.answers import ApplyWarning
from argyll.model.definitions.catalog import Catalog, Definition, Edits, Ref, output_names
from argyll.model.definitions.feeds import Feed
from argyll.model.definitions.schedules import Schedule
from argyll.model.definitions.scripts import Evaluate, ScriptError
from argyll.model.definitions.steps import Attribute, Http, HttpAction, Step, SubFlow, ValueType, called
from argyll.model.definitions.templates import placeholders
from argyll.model.errors import Invalid, NotFound
from argyll.model.limits import Limits
from argyll.model.values.json import Json, JsonObject, dumps, loads, same

_MOST_NAMED = 10
_LONGEST_VALUE = 300
_NEW_VERSION = "Without feeds=keep, any change to the seed, key, attributes, space or fold does that"

_BRACED = re.compile(r"(?<!\$)\{([^{}]+)\}")


def about_changes(before: Catalog, after: Catalog, edits: Edits, stored: Stored) -> Iterator[ApplyWarning]:
    """Given once, by the write that makes the change."""
    for ref, definition in edits.items():
        if isinstance(definition, Step):
            yield from (ApplyWarning(ref.path, text) for text in _new_provider(before, after, definition))
    for old, new in new_versions(before, edits.values()):
        if text := _lost_value(old, new, stored):
            yield ApplyWarning(Ref.to(new).path, text)


def about_definitions(
    before: Catalog, after: Catalog, given: Sequence[Definition], evaluate: Evaluate, limits: Limits
) -> Iterator[ApplyWarning]:
    """All that holds for the definitions given, changed or not, and what the write brings on others."""

    def texts(catalog: Catalog, definition: Definition) -> list[str]:
        match definition:
            case Step():
                return list(_about_step(catalog, definition))
            case Feed():
                return [
                    *_texts_folded_as_numbers(catalog, definition, evaluate),
                    *_missing_keys(catalog, definition),
                ]
            case Schedule():
                return list(_refused_start(catalog, definition, limits))
        return []

    written = {Ref.to(definition): definition for definition in given}
    for ref, definition in written.items():
        yield from (ApplyWarning(ref.path, text) for text in texts(after, definition))
    affected = {Ref.to(definition): definition for definition in _affected(before, after, given)}
    for ref in sorted(affected.keys() - written.keys()):
        if now := texts(after, affected[ref]):
            known = texts(before, affected[ref])
            yield from (ApplyWarning(ref.path, text) for text in now if text not in known)


def _affected(before: Catalog, after: Catalog, given: Sequence[Definition]) -> Iterator[Definition]:
    if after is before or not given:
        return
    yield from after.schedules.values()
    for step in given:
        if isinstance(step, Step):
            for name in output_names(step):
                yield from after.watchers.get(name, ())
            for name in output_names(before.steps.get(step.id, step)):
                if name not in after.providers:
                    yield from (after.steps[id] for id in after.consumers.get(name, ()))


def _new_provider(before: Catalog, after: Catalog, step: Step) -> Iterator[str]:
    for name in output_names(step):
        earlier = before.providers.get(name, ())
        if step.id in earlier or not (others := set(earlier) & set(after.providers[name])):
            continue
        consumers = set(before.consumers.get(name, ())) & set(after.consumers.get(name, ()))
        if unpinned := [id for id in consumers if not after.steps[id].collected[name].providers]:
            yield (
                f"it is a new provider of {name!r}, which {_steps(unpinned)} got only from {_steps(others)}."
                f" Its value will count too. If it shouldn't, name the providers of that input in `from`"
            )


def _lost_value(old: Feed, new: Feed, stored: Stored) -> str | None:
    if old.address() == new.address():
        return None
    if old.key:
        return f"it loses the values of all its keys. {_NEW_VERSION}" if stored[old.address()].key else None
    seed, value, earlier = loads(old.seed), stored[old.address()].value, stored.get(new.address())
    start = earlier.value if earlier else loads(new.seed)
    if new.key:
        return None if same(value, seed) else f"it loses its value, {_brief(value)}. {_NEW_VERSION}"
    if same(value, seed) or same(value, start):
        return None
    if same(start, loads(new.seed)):
        goes_on = f"starts again from its seed, {_brief(start)}"
    else:
        goes_on = f"goes back to {_brief(start)}, which it had when it was last defined this way"
    return f"it loses its value, {_brief(value)}, and {goes_on}. {_NEW_VERSION}"


def _missing_keys(catalog: Catalog, feed: Feed) -> Iterator[str]:
    givers = {id for name in feed.attributes for id in catalog.providers.get(name, ())}
    lacking = [
        id
        for id in givers
        if (feed.space_id is None or id in catalog.members[feed.space_id])
        and not called(feed.key, catalog.steps[id].attributes)
    ]
    if feed.key and lacking:
        yield f"its key {feed.key!r} is no input or output of {_steps(lacking)}, whose folds will fail"


def _refused_start(catalog: Catalog, schedule: Schedule, limits: Limits) -> Iterator[str]:
    request = schedule.request(catalog.updated_at)
    try:
        check_start(make_plan(catalog, limits, aim_of(catalog, request)), request.init)
    except (Invalid, NotFound) as refusal:
        yield f"its start would be refused: {refusal}"


def _steps(ids: Iterable[str]) -> str:
    names = [repr(id) for id in sorted(ids)]
    more = f" and {len(names) - _MOST_NAMED} more" if len(names) > _MOST_NAMED else ""
    return f"step{'s' * (len(names) > 1)} {', '.join(names[:_MOST_NAMED])}{more}"


def _brief(value: Json) -> str:
    text = dumps(value)
    return text if len(text) <= _LONGEST_VALUE else f"{text[:_LONGEST_VALUE]}..."


# Parts of a Step that can have no effect, or not the one that they suggest


def _about_step(catalog: Catalog, step: Step) -> Iterator[str]:
    if step.http:
        yield from _unsent(step, step.http)
        yield from _headers(step, step.http)
    for name, attribute in step.collected.items():
        if attribute.deadline and name not in catalog.providers:
            yield f"the input {name!r} has a deadline, but no step provides it, so it is never waited for"
    if step.wait and step.require and _is_unused(catalog, step):
        yield "it holds nothing back, since no step has it in `after` or takes its outputs"
    if step.flow and step.repeat and _is_unused(catalog, step):
        yield from _bypassed(catalog, step, step.flow, step.repeat.until.text)


def _is_unused(catalog: Catalog, step: Step) -> bool:
    """Such a Step is planned only for a start that names it as a Goal."""
    if step.id in catalog.named_by or any(name in catalog.consumers for name in output_names(step)):
        return False
    starts = (each.starts for each in catalog.steps.values() if each.starts)
    return not any(step.id in goals for each in starts for goals in each.goals)


def _bypassed(catalog: Catalog, loop: Step, flow: SubFlow, until: str) -> Iterator[str]:
    inside, found = {loop.id}, [id for goals in flow.goals for id in goals]
    while found:
        if (id := found.pop()) not in inside and (step := catalog.steps.get(id)):
            inside.add(id)
            found += [each for name in step.collected for each in catalog.providers.get(name, ())]
            found += step.after
    for name in sorted(set(re.findall(r"\w+", until))):
        givers = inside.intersection(catalog.providers.get(name, ()))
        if givers and (takers := set(catalog.consumers.get(name, ())) - inside):
            yield (
                f"it does not give {name!r}, so {_steps(takers)} will get that from {_steps(givers)},"
                f" and the loop will not run. Name {name!r} in its outputs"
            )


def _unsent(step: Step, http: Http) -> Iterator[str]:
    undo = http.compensate
    kept_for_undo = [each for each in step.attributes if undo and (each.compensated or undo.envelope)]
    to_send = [each for each in step.inputs if each not in kept_for_undo and not _is_tested(step, each)]
    yield from _left_out("http.invoke", http.invoke, to_send)
    if undo and not undo.envelope:
        yield from _left_out("http.compensate", undo, kept_for_undo)


def _is_tested(step: Step, attribute: Attribute) -> bool:
    """Such an input decides whether the Step runs, so the service need not see it."""
    return bool(attribute.match) or step.predicate_reads(attribute)


def _left_out(field: str, action: HttpAction, attributes: Iterable[Attribute]) -> Iterator[str]:
    if action.method.has_body or action.request or action.response:
        return
    in_url = placeholders(action.endpoint)
    if names := [repr(each.name) for each in attributes if each.invocation_name not in in_url]:
        yield (
            f"{field} never sends {', '.join(names)}: a {action.method} has no body,"
            " and only carries what its endpoint has a {placeholder} for"
        )


def _headers(step: Step, http: Http) -> Iterator[str]:
    """Never quotes a header's value, in case someone has pasted a secret into it."""
    names = {each.invocation_name for each in step.attributes} | {each.name for each in step.attributes}
    has_body = any(
        each and each.method.has_body and not each.request for each in (http.invoke, http.compensate)
    )
    for header, value in http.headers:
        if words := [each for each in _BRACED.findall(value) if each in names or each.isidentifier()]:
            which = next((f"{{{each}}}" for each in words if each in names), "a {placeholder}")
            yield f"the header {header} has {which}, which is sent as it stands: only endpoints are filled in"
        elif header.lower() == "content-type" and has_body and not _may_be_json(value):
            yield f"the header {header} names another type than JSON, but the body is always JSON"


def _may_be_json(content_type: str) -> bool:
    return "json" in content_type.partition(";")[0].lower() or "${" in content_type


# A Feed that computes with an output which is declared a string


def _texts_folded_as_numbers(catalog: Catalog, feed: Feed, evaluate: Evaluate) -> Iterator[str]:
    if not _is_number(seed := loads(feed.seed)):
        return
    givers = {name: id for name in feed.attributes if (id := _giver_of_text(catalog, feed, name))}
    # A fold may well count or compare strings, so it is tried with numbers, and then with each as text.
    numbers = {"feed": seed} | ({"key": "1"} if feed.key else {}) | dict.fromkeys(feed.attributes, 1.5)
    for name, id in givers.items():
        if _is_an_operand(feed, name) or (
            _gives_number(feed, numbers, evaluate)
            and not _gives_number(feed, numbers | {name: "1.5"}, evaluate)
        ):
            yield (
                f"its seed is a number, but step {id!r} declares {name!r} a string. Declare it a decimal,"
                f" or have the fold convert it, as number({name}) does in the language argyll"
            )


def _giver_of_text(catalog: Catalog, feed: Feed, name: str) -> str | None:
    for id in catalog.providers.get(name, ()):
        if feed.space_id is None or id in catalog.members[feed.space_id]:
            step = catalog.steps[id]
            if not step.for_each and any(
                each.name == name and each.type is ValueType.STRING for each in step.outputs
            ):
                return id
    return None


def _is_an_operand(feed: Feed, name: str) -> bool:
    """For a fold that fails both trials, as one does that also reads an object."""
    word = rf"""(?<![\w."']){re.escape(name)}(?![\w("'])"""
    operand = rf"[-*/]\s*{word}|{word}\s*[-*/]|\bfeed\s*\+\s*\(?{word}|{word}\s*\+\s*feed\b"
    return (
        feed.fold.language == "argyll"
        and "number" not in feed.fold.text
        and bool(re.search(operand, feed.fold.text))
    )


def _gives_number(feed: Feed, values: JsonObject, evaluate: Evaluate) -> bool:
    try:
        return _is_number(evaluate(feed.fold_site, values))
    except ScriptError:
        return False


def _is_number(value: Json) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)
