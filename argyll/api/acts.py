"""What a row of the table says of the audit log, and the Act that this makes of a request."""

import uuid
from collections.abc import Callable
from contextlib import suppress
from enum import Enum, auto
from typing import NamedTuple

from argyll.api.request import Request
from argyll.model.audit import NO_ACT, Act, Actor, AuditAction, Deed
from argyll.model.errors import Invalid
from argyll.model.operations.access import ANONYMOUS

ON_BEHALF_OF = "Argyll-On-Behalf-Of"

_LONGEST_NAME = 200


class Audit(NamedTuple):
    """The entry that a request makes, if it changes something."""

    action: AuditAction
    target: str  # in which {id} and the like are parts of the path, and {body} is the body
    note: Callable[[Request], str | None] = lambda _: None
    when: Callable[[Request], object] = lambda _: True


class NoAudit(Enum):
    """Why a row names no entry."""

    READS = auto()  # it changes nothing
    ROUTINE = auto()  # it is the engine's daily work, and its events say who did it
    BY_CHANGE = auto()  # each definition that it changes, or wait that it answers, makes its own


def act_of(request: Request, audit: Audit | NoAudit) -> Act:
    name, other = None if request.caller is ANONYMOUS else request.caller.name, _on_behalf_of(request)
    if isinstance(audit, NoAudit) or not audit.when(request):
        return Act(Actor(name, other)) if name or other else NO_ACT
    by, target = Actor(name, other), audit.target.format(**request.parts, body=getattr(request, "body", None))
    return Act(by, Deed(by, audit.action, target, audit.note(request), uuid.uuid4().hex))


def _on_behalf_of(request: Request) -> str | None:
    if not (name := request.head.headers.get(ON_BEHALF_OF, "").strip(" \t")):
        return None
    with suppress(UnicodeError):  # clients send either of these
        name = name.encode("latin-1").decode()
    if len(name) > _LONGEST_NAME or not name.isprintable():
        raise Invalid(
            f"the header {ON_BEHALF_OF} must be a name of up to {_LONGEST_NAME} printable characters"
        )
    return name
