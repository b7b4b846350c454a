"""Which definitions the role `runner` may change: those that can't make the engine reach or trust anybody."""

from collections.abc import Iterable

from argyll.model.definitions.catalog import Catalog, Definition, Edits, Ref
from argyll.model.definitions.connections import Connection
from argyll.model.definitions.steps import Step
from argyll.model.definitions.triggers import Trigger
from argyll.model.errors import Forbidden
from argyll.model.operations.access import AccessRole


def check_may_store(role: AccessRole, definitions: Iterable[Definition], has: str = "has") -> None:
    for definition in definitions if role < AccessRole.ADMIN else ():
        if what := _for_admins(definition):
            raise Forbidden(
                f"{Ref.to(definition)} {has} {what}, so this needs the role admin; the token's is {role}"
            )


def permitted(role: AccessRole, catalog: Catalog, edits: Edits) -> Edits:
    """The edits, if the role may replace or delete all that they do."""
    check_may_store(role, filter(None, map(catalog.find, edits)), "is registered with")
    return edits


def check_stays_sensitive(role: AccessRole, before: Catalog, after: Catalog, edits: Edits) -> None:
    """Or an application that was deployed without a mark would show the values to every reader."""
    replaced = map(before.find, edits) if role < AccessRole.ADMIN else ()
    for old in (each for each in replaced if isinstance(each, Step)):
        for name in old.marked_sensitive:
            if name not in after.sensitive.names and (name in after.providers or name in after.consumers):
                raise Forbidden(
                    f"{name!r} would stay in use, and no longer be sensitive: keep the mark in step"
                    f" {old.id!r}, or have an admin take it off"
                )


def _for_admins(definition: Definition) -> str | None:
    match definition:
        case Connection():
            return "a URL"
        case Step() if definition.http:
            return "a Connection" if definition.connection else "a URL"
        case Step() if definition.task:
            return "a broker's secret"
        case Step() if definition.wait and definition.wait.assignee:
            return "an assignee"
        case Trigger() if definition.webhook or definition.outbox:
            return "a secret"
    return None
