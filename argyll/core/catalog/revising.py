"""Catalog writes: what each edits, whether it is allowed, what Spaces then select, and its events."""

import json
from collections.abc import Callable, Iterable, Iterator
from typing import TypeAlias

from msgspec.structs import replace

from argyll.core.catalog.references import (
    check_attribute_cycles,
    check_goals_stay_in_spaces,
    check_named_providers_stay,
    check_readers_fit,
    check_references,
    check_sub_flow_cycles,
    check_unused,
)
from argyll.core.catalog.sensitivity import check_sensitive_uses
from argyll.model.answers import Applied
from argyll.model.audit import Actor, AuditAction, Deed
from argyll.model.definitions.catalog import Catalog, Definition, Edits, Kind, Marks, Ref, Space
from argyll.model.definitions.feeds import Feed
from argyll.model.definitions.scripts import Evaluate, ScriptError, Site
from argyll.model.definitions.steps import Step
from argyll.model.definitions.triggers import Trigger
from argyll.model.errors import Conflict, Invalid
from argyll.model.events import Event, EventType
from argyll.model.values.digests import digest, rounded_digest
from argyll.model.values.json import Json, JsonObject, dumps, same

_Dump: TypeAlias = Callable[[Definition], JsonObject]


def registering(catalog: Catalog, definition: Definition) -> Edits:
    ref = Ref.to(definition)
    edits = _putting(catalog, definition)
    if edits and (old := catalog.find(ref)) and is_changed(old, definition):
        raise Conflict(f"{ref} is already registered with another definition; use PUT to replace it")
    return edits


def replacing(catalog: Catalog, definition: Definition) -> Edits:
    catalog.get(*Ref.to(definition))
    return _putting(catalog, definition)


def deleting(catalog: Catalog, ref: Ref) -> Edits:
    catalog.get(*ref)
    return {ref: None}


def applying(catalog: Catalog, *definitions: Definition) -> Edits:
    given: dict[Ref, Definition] = {}
    for definition in definitions:
        ref = Ref.to(definition)
        if not _same(given.setdefault(ref, definition), definition):
            raise Invalid(f"{ref} is given twice, with different definitions")
    return {ref: definition for ref, definition in given.items() if not _same(catalog.find(ref), definition)}


def revise(
    catalog: Catalog, edits: Edits, evaluate: Evaluate, now: int, marks: Marks | None = None
) -> Catalog:
    """The next revision. Edits are judged by the catalog they leave, so their order doesn't matter."""
    after = catalog.edited(edits, memberships(catalog, edits, evaluate), marks)
    for ref, definition in edits.items():
        if definition is None:
            check_unused(after, ref)
        else:
            check_references(after, definition)
    for definition in edits.values():
        if isinstance(definition, Feed):
            check_readers_fit(after, definition)
    check_goals_stay_in_spaces(catalog, after)
    steps = [step for step in edits.values() if isinstance(step, Step)]
    check_named_providers_stay(catalog, after, steps)
    check_sub_flow_cycles(after, steps)
    check_attribute_cycles(after, steps)
    check_sensitive_uses(after)
    _check_outboxes_differ(after)
    return replace(after, revision=catalog.revision + 1, updated_at=max(now, catalog.updated_at))


def records(
    before: Catalog, after: Catalog, refs: Iterable[Ref], by: Actor, dump: _Dump
) -> tuple[list[Event], list[Deed]]:
    """An event and an entry of the audit log for each definition that has changed, or whose owner has."""
    events, deeds = [], []
    for ref in refs:
        data: JsonObject
        if (new := after.find(ref)) is None:
            action, verb, data = AuditAction.DELETE, "unregistered", {f"{ref.kind}_id": ref.id}
        elif before.find(ref):
            action, verb, data = AuditAction.UPDATE, "updated", {ref.kind.value: dump(new)}
        else:
            action, verb, data = AuditAction.CREATE, "registered", {ref.kind.value: dump(new)}
        was, owner = before.owners.get(ref), after.owners.get(ref)
        events.append(
            Event(EventType(f"{ref.kind}_{verb}"), data | ({"owner": owner} if owner else {}) | by.data)
        )
        deeds.append(
            Deed(by, action, ref.path, f"taken over from {was}" if new and was not in (None, owner) else None)
        )
    return events, deeds


def changed_fields(before: Catalog, after: Catalog, refs: Iterable[Ref], dump: _Dump) -> dict[str, list[str]]:
    """Of the definitions that both have. Values are left out, since one may be a key."""

    def shown(catalog: Catalog, ref: Ref) -> JsonObject:
        return dump(catalog.get(*ref)) | {"owner": catalog.owners.get(ref)}

    kept = (ref for ref in refs if before.find(ref) and after.find(ref))
    return {ref.path: list(_differing(shown(before, ref), shown(after, ref))) for ref in kept}


def _differing(old: Json, new: Json, path: str = "") -> Iterator[str]:
    if isinstance(old, dict) and isinstance(new, dict):
        for name in sorted(old | new):
            yield from _differing(old.get(name), new.get(name), f"{path}.{name}" if path else name)
    elif not same(old, new):
        yield path


def applied(before: Catalog, given: Iterable[Definition], edits: Edits) -> Applied:
    created, updated, unchanged = list[str](), list[str](), list[str]()
    for ref, definition in {Ref.to(each): each for each in given}.items():
        if (old := before.find(ref)) is None:
            created.append(ref.path)
        elif ref in edits and is_changed(old, definition):
            updated.append(ref.path)
        else:
            unchanged.append(ref.path)
    return Applied(created, updated, unchanged)


def sites(definition: Definition) -> Iterator[tuple[str, Site]]:
    """Every script of a definition, with the field that holds it."""
    if isinstance(definition, Step):
        yield from definition.sites()
    elif isinstance(definition, Feed):
        yield "fold", definition.fold_site
    elif isinstance(definition, Space) and definition.selector_site:
        yield "selector", definition.selector_site
    elif isinstance(definition, Trigger):
        if definition.site:
            yield "script", definition.site
        if definition.delivery_id_site:
            yield "webhook.delivery_id", definition.delivery_id_site


def _check_outboxes_differ(catalog: Catalog) -> None:
    """Each row would go to whichever Trigger read it first, or to both."""
    first: dict[str, str] = {}
    for id, trigger in catalog.triggers.items():
        if trigger.outbox and (other := first.setdefault(trigger.outbox.database, id)) != id:
            raise Invalid(f"trigger {id!r}: its outbox is read by the Trigger {other!r} already")


def _putting(catalog: Catalog, definition: Definition) -> Edits:
    ref = Ref.to(definition)
    return {} if _same(catalog.find(ref), definition) else {ref: definition}


def is_changed(old: Definition, new: Definition) -> bool:
    """The first release rounded long decimals. Such a definition, sent again, only gets its digits back."""
    return digest(old) != rounded_digest(_with_literals_rounded(new))


def _with_literals_rounded(definition: Definition) -> Definition:
    def rounded(literal: str) -> str:
        return dumps(json.loads(literal))

    if isinstance(definition, Feed):
        return replace(definition, seed=rounded(definition.seed))
    if isinstance(definition, Step):
        attributes = (
            replace(each, literal=each.literal and rounded(each.literal)) for each in definition.attributes
        )
        return replace(definition, attributes=tuple(attributes))
    return definition


def _same(old: Definition | None, new: Definition) -> bool:
    # To `==` alone, a true among a schedule's values would equal a 1.
    return old is new or (old == new and digest(old) == digest(new))


def selects(space: Space, step: Step, evaluate: Evaluate) -> bool:
    if space.selector_site is None:
        return any(all(tag in step.tags for tag in tags) for tags in space.qbe)
    try:
        return evaluate(space.selector_site, {"value": _as_selectors_see(step)}) is True
    except ScriptError as error:
        raise Invalid(f"the selector of {Ref.to(space)} fails on {Ref.to(step)}: {error}") from None


def memberships(catalog: Catalog, edits: Edits, evaluate: Evaluate) -> Iterator[tuple[str, str]]:
    """The (Space id, Step id) pairs that hold after the edits and have an edited side."""
    edited_steps = [step for step in edits.values() if isinstance(step, Step)]
    for space in catalog.spaces.values():
        if Ref.to(space) not in edits:
            yield from ((space.id, step.id) for step in edited_steps if selects(space, step, evaluate))
    if edited_spaces := [space for space in edits.values() if isinstance(space, Space)]:
        steps = edited_steps + [step for id, step in catalog.steps.items() if Ref(Kind.STEP, id) not in edits]
        for space in edited_spaces:
            yield from ((space.id, step.id) for step in steps if selects(space, step, evaluate))


def _as_selectors_see(step: Step) -> JsonObject:
    return {
        "id": step.id,
        "name": step.name,
        "type": step.type.value,
        "handling": step.handling.value,
        "tags": list(step.tags),
        "attributes": {
            attribute.name: {"role": attribute.role.value, "compensated": attribute.compensated}
            for attribute in step.attributes
        },
    }
