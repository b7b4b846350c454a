"""Which names are sensitive in a plan."""

from msgspec.structs import replace

from argyll.model.definitions.catalog import Catalog
from argyll.model.definitions.plans import Plan
from argyll.model.definitions.sensitive import NOTHING, Sensitive, sensitive_among


def with_sensitive_names(plan: Plan, catalog: Catalog, known: Sensitive = NOTHING) -> Plan:
    """A Step that was left out counts too: what is given in place of its output is no less sensitive."""
    steps = {id: catalog.steps[id] for each in plan.family() for id in _named_steps(each)}
    sensitive = sensitive_among(steps.values(), known)
    return plan if sensitive == plan.sensitive else _throughout(plan, sensitive)


def _named_steps(plan: Plan) -> list[str]:
    return [*plan.steps, *plan.excluded.satisfied, *plan.excluded.missing, *plan.excluded.blocked]


def _throughout(plan: Plan, sensitive: Sensitive) -> Plan:
    children = {id: _throughout(child, sensitive) for id, child in plan.children.items()}
    return replace(plan, children=children, sensitive=sensitive)
