"""A Flow's place in its caller's trace. Ids are hexadecimal, as in W3C Trace Context."""

from typing import NamedTuple

from msgspec import Struct

from argyll.model.calls.attempts import Action


class Trace(Struct, frozen=True, omit_defaults=True):
    id: str
    parent: str | None  # the caller's span, or that of the parent Flow
    flags: int
    state: str = ""
    span: str | None = None  # the Flow's own, if its spans are exported
    retry_of: str | None = None  # the span of the Flow before it


class OpenSpan(Struct, frozen=True):
    """Of the attempt under way. It is stored, because another process may see that attempt end."""

    id: str
    since: int


class AttemptSpan(NamedTuple):
    opened: OpenSpan
    step_id: str
    action: Action
    number: int
    error: str | None
