"""Which Steps a Space selects."""

from collections.abc import Iterator

from argyll.model.definitions.catalog import Catalog, Edits, Kind, Ref
from argyll.model.definitions.scripts import Evaluate, ScriptError
from argyll.model.definitions.spaces import Space
from argyll.model.definitions.steps import Step
from argyll.model.errors import Invalid
from argyll.model.values.json import JsonObject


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
