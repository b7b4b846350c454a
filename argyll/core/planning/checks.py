"""What a request must bring for a Flow to start from its plan."""

from collections.abc import Mapping

from argyll.model.definitions.plans import Plan
from argyll.model.definitions.steps import Attribute, Collect, ValueType
from argyll.model.errors import Invalid
from argyll.model.values.json import Json, LongDecimal, dumps

_TYPES = {
    str: ValueType.STRING,
    int: ValueType.NUMBER,
    float: ValueType.NUMBER,
    LongDecimal: ValueType.NUMBER,
    bool: ValueType.BOOLEAN,
    dict: ValueType.OBJECT,
    list: ValueType.ARRAY,
}


def check_start(plan: Plan, init: Mapping[str, list[Json]]) -> None:
    if plan.required:
        names = ", ".join(map(repr, plan.required))
        raise Invalid(f"missing required inputs: {names}; give them in inputs or init")
    for name, values in init.items():
        if wire := plan.attributes.get(name):
            for step_id in wire.consumers:
                _check_type(step_id, plan.steps[step_id].collected[name], values)


def _check_type(step_id: str, attribute: Attribute, values: list[Json]) -> None:
    received_as_is = attribute.collect in (Collect.FIRST, Collect.LAST) and attribute.transform is None
    if attribute.type is ValueType.ANY or not received_as_is:
        return
    for value in values:
        if not _fits(value, attribute.type) and not _elements_fit(value, attribute):
            raise Invalid(
                f"input {attribute.name!r} of step {step_id!r} must be of type {attribute.type},"
                f" not {_TYPES[type(value)]}{_hint(attribute)}"
            )


def _fits(value: Json, declared: ValueType) -> bool:
    return value is None or _TYPES[type(value)] is declared


def _elements_fit(value: Json, attribute: Attribute) -> bool:
    """With `for_each` it is the elements that are sent, so the type may describe those."""
    return attribute.for_each and isinstance(value, list) and all(_fits(v, attribute.type) for v in value)


def _hint(attribute: Attribute) -> str:
    if attribute.type is not ValueType.ARRAY:
        return ""
    name = dumps(attribute.name)
    return (
        ". Did you forget the outer list? init takes a list of values for each name, so one array is"
        f' "init": {{{name}: [[1, 2]]}}, or "inputs": {{{name}: [1, 2]}}'
    )
