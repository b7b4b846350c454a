"""From a response to an item's outputs, and from those to the Step's."""

from argyll.core.state.masking import texts_of_answer
from argyll.core.state.transition import Transition
from argyll.model.definitions.echoes import Echoes
from argyll.model.definitions.scripts import ScriptError
from argyll.model.definitions.steps import FAILURES, Step, ValueType
from argyll.model.flows.failures import Code, Failure
from argyll.model.flows.state import Item
from argyll.model.values.json import MISSING, Json, JsonObject, dumps


def from_response(t: Transition, step: Step, response: JsonObject) -> tuple[JsonObject, Failure | None]:
    """The declared outputs, and the first mapping error. A compensation may need the rest all the same."""
    found, problem = {}, None
    for attribute in step.item_outputs:
        if site := attribute.mapping_site:
            try:
                value = t.world.evaluate(site, {attribute.name: response})
            except ScriptError as error:
                value = MISSING
                text = f"mapping of {attribute.name}: {unquoted(t, step.id, response, error)}"
                problem = problem or Failure(Code.SCRIPT, text)
        else:
            value = response.get(attribute.invocation_name, MISSING)
        if value is not MISSING:
            found[attribute.name] = value
    return found, problem


def unquoted(t: Transition, step_id: str, answer: Json, error: Exception) -> str:
    """The error of a script that was given this answer, without what may be sensitive in that."""
    return Echoes(texts_of_answer(t.graph.plan, step_id, answer)).masked(str(error))


def mismatch(step: Step, produced: JsonObject) -> str | None:
    """How the outputs differ from those that are declared. It never quotes a value."""
    problems = [
        f"output {each.name!r} must be of type {each.type}, not {ValueType.of(produced[each.name])}"
        if each.name in produced
        else f"output {each.name!r} is missing"
        for each in step.item_outputs
        if each.name not in produced or not each.type.allows(produced[each.name])
    ]
    return "; ".join(problems) or None


def size(item: Item) -> int:
    """What the item adds to its Step's outputs, each of which repeats its elements."""
    produced = item.outputs or {}
    return len(dumps(produced)) + (len(produced) * len(dumps(item.elements)) if item.elements else 0)


def combine(step: Step, items: list[Item]) -> JsonObject:
    """An item that failed gives nothing but its error, even if it has succeeded since."""
    given = [(item.elements, item.outputs or {}) for item in items if not item.has_failed]
    if step.for_each:
        combined = {
            name: [elements | {name: produced[name]} for elements, produced in given if name in produced]
            for name in (attribute.name for attribute in step.item_outputs)
        }
    else:
        combined = given[0][1] if given else {}
    if not step.lists_failures:
        return combined
    failed = ((item.elements, item.invocation.failure) for item in items if item.has_failed)
    return combined | {FAILURES: [elements | {"error": each.error} for elements, each in failed if each]}
