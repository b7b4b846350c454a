"""From a response to an item's outputs, and from those to the Step's."""

from collections.abc import Collection

from argyll.core.items import copies
from argyll.core.state.masking import texts_of_answer
from argyll.core.state.transition import Transition
from argyll.model.definitions.echoes import SHORTEST, Echoes
from argyll.model.definitions.scripts import ScriptError
from argyll.model.definitions.steps import FAILURES, Attribute, Step, ValueType
from argyll.model.errors import Invalid
from argyll.model.flows.failures import Code, Failure
from argyll.model.flows.state import Item
from argyll.model.values.decimals import as_digits
from argyll.model.values.json import MISSING, Json, JsonObject, dumps

_LONGEST_QUOTE = 500


def from_response(
    t: Transition, step: Step, response: JsonObject, from_child: Collection[str] = ()
) -> tuple[JsonObject, Failure | None]:
    """The declared outputs, and the first mapping error. A compensation may need the rest all the same.

    `from_child` are the sensitive strings in a child's response.
    """
    found, problem = _mapped(t, step, response, from_child)
    if from_child:
        copies.notice_in_mappings(t, found, from_child)
    return copies.keep_secrets(t, found) if t.secrets else found, problem


def from_person(t: Transition, step: Step, given: JsonObject, known: JsonObject) -> JsonObject:
    """They may be the provider's answer, as a callback brings it, or go by the outputs' own names.

    They add to those that are `known`. Raises Invalid if they would fail the item.
    """
    mapped, bad_mapping = from_response(t, step, given)
    named = {each.name: given[each.name] for each in step.item_outputs if each.name in given}
    found = named | {name: value for name, value in mapped.items() if value is not None}
    if given and step.item_outputs and not found:
        names = ", ".join(repr(each.name) for each in step.item_outputs)
        raise Invalid(f"outputs: they give none of those of step {step.id!r}, which are {names}")
    found = known | found
    if bad_mapping and not all(each.name in found for each in step.item_outputs):
        raise Invalid(f"outputs: {t.masked(bad_mapping.text)}")
    if is_unfit(step, found):
        raise Invalid(f"outputs: {mismatch(step, found)}")
    return found


def lacking_for_undo(step: Step, known: JsonObject) -> str:
    """The names of the outputs that the Step's compensation needs besides these, as a text."""
    if not (undo := step.actions and step.actions.compensate) or step.undoes_doubt:
        return ""
    sent = (each.name for each in step.item_outputs if each.compensated or undo.envelope)
    return ", ".join(repr(name) for name in sent if name not in known)


def check_gives_some(t: Transition, step: Step, posted: JsonObject) -> None:
    """A provider may post its own notice to the webhook URL, and that may well say that the work failed."""
    wanted = step.item_outputs
    if not (posted and wanted) or any(
        not each.transform and each.invocation_name in posted for each in wanted
    ):
        return
    mapped, problem = _mapped(t, step, posted)
    if all(value is None for value in mapped.values()):  # many a mapping gives null where it finds nothing
        names = ", ".join(repr(each.invocation_name) for each in wanted)
        hint = t.masked(problem.text) if problem else "post a failure as application/problem+json"
        raise Invalid(f"the body gives none of the outputs of step {step.id!r}, which are {names}: {hint}")


def _mapped(
    t: Transition, step: Step, response: JsonObject, from_child: Collection[str] = ()
) -> tuple[JsonObject, Failure | None]:
    found, problem = {}, None
    for attribute in step.item_outputs:
        if site := attribute.mapping_site:
            try:
                value = t.world.evaluate(site, {attribute.name: response})
            except ScriptError as error:
                value = MISSING
                text = f"mapping of {attribute.name}: {unquoted(t, step.id, response, error, from_child)}"
                problem = problem or Failure(Code.SCRIPT, text)
        else:
            value = response.get(attribute.invocation_name, MISSING)
        if attribute.type is ValueType.DECIMAL and (site or step.script or step.response_site):
            value = as_digits(value)
        if value is not MISSING:
            found[attribute.name] = value
    return found, problem


def unquoted(
    t: Transition, step_id: str, answer: Json, error: Exception, others: Collection[str] = ()
) -> str:
    """The error of a script that was given this answer, without what may be sensitive in that."""
    # A script's error is cut to length, so a part of a secret may be left, which only Echoes finds.
    texts = [*texts_of_answer(t.flow, step_id, answer), *t.secrets.found_in(answer), *others]
    return Echoes(text for text in texts if len(text) >= SHORTEST).masked(t.secrets.masked(str(error)))


def mismatch(step: Step, produced: JsonObject) -> str | None:
    """How the outputs differ from those that are declared. It never quotes a value."""
    problems = [
        of_another_type(each, produced[each.name])
        if each.name in produced
        else f"output {each.name!r} is missing"
        for each in step.item_outputs
        if each.name not in produced or not step.item_type(each).allows(produced[each.name])
    ]
    return "; ".join(problems) or None


def of_another_type(output: Attribute, value: Json) -> str:
    return f"output {output.name!r} must be of type {output.type}, not {ValueType.of(value)}"


def is_unfit(step: Step, produced: JsonObject) -> bool:
    """Whether they fail their item: one is of another type, or is missing from a strict Step's."""
    return any(
        not step.item_type(each).allows(produced[each.name]) if each.name in produced else step.strict
        for each in step.item_outputs
    )


def unmet(t: Transition, step: Step, given: JsonObject, produced: JsonObject) -> Failure | None:
    """Why an item with these inputs and outputs fails its Step's `require`, if it does."""
    site = step.require_site
    assert site
    # An output that is missing is null even if an input has its name, or a start could supply it.
    own = {each.invocation_name: produced.get(each.name) for each in step.item_outputs}
    try:
        if t.world.evaluate(site, {name: given.get(name) for name in site.names} | own):
            return None
    except ScriptError as error:
        return Failure(Code.SCRIPT, f"require: {unquoted(t, step.id, own, error)}")
    return Failure(Code.UNMET, f"require is false: {site.script.text.strip()[:_LONGEST_QUOTE]}")


def size(item: Item) -> int:
    """What the item adds to its Step's outputs, each of which repeats its elements."""
    produced = item.outputs or {}
    return len(dumps(produced)) + (len(produced) * len(dumps(item.elements)) if item.elements else 0)


def combine(step: Step, items: list[Item]) -> JsonObject:
    """An item that failed gives nothing but its error, even if it has succeeded since."""
    given = [(item.elements, item.outputs or {}) for item in items if not (item.has_failed or item.went_on)]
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
