"""From a response to an item's outputs, and from those to the Step's."""

from argyll.core.state.transition import Transition
from argyll.model.flows import Item
from argyll.model.scripts import ScriptError
from argyll.model.steps import Step
from argyll.model.values import MISSING, JsonObject, dumps


def from_response(t: Transition, step: Step, response: JsonObject) -> tuple[JsonObject, str | None]:
    """The declared outputs, and the first mapping error. A compensation may need the rest all the same."""
    found, problem = {}, None
    for attribute in step.outputs:
        if site := attribute.mapping_site:
            try:
                value = t.world.evaluate(site, {attribute.name: response})
            except ScriptError as error:
                value, problem = MISSING, problem or f"mapping of {attribute.name}: {error}"
        else:
            value = response.get(attribute.invocation_name, MISSING)
        if value is not MISSING:
            found[attribute.name] = value
    return found, problem


def size(item: Item) -> int:
    """What the item adds to its Step's outputs, each of which repeats its elements."""
    produced = item.outputs or {}
    return len(dumps(produced)) + (len(produced) * len(dumps(item.elements)) if item.elements else 0)


def combine(step: Step, items: list[Item]) -> JsonObject:
    if not step.for_each:
        return items[0].outputs or {}
    return {
        name: [
            item.elements | {name: item.outputs[name]}
            for item in items
            if item.outputs and name in item.outputs
        ]
        for name in (attribute.name for attribute in step.outputs)
    }
