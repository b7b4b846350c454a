"""What can happen to a Flow. Applying a message twice changes nothing."""

from typing import TypeAlias

from msgspec import Struct

from argyll.model.calls import Action, Failure, Result, Success
from argyll.model.flows import Stage
from argyll.model.values import JsonObject


class Due(Struct, frozen=True):
    """The Flow's due row of this name may have fallen due."""

    name: str


class Ended(Struct, frozen=True):
    """An attempt is over. With no result it was never sent, and its claim is given back."""

    token: str
    action: Action
    claim: str
    result: Result | None
    sent_at: int = 0


class Callback(Struct, frozen=True):
    step_id: str
    token: str
    action: Action
    result: Success | Failure
    signature: str | None


class Cancel(Struct, frozen=True):
    reason: str | None


# Letters pass between Flows inside due rows, so their tags and fields are a stored form.
# They may arrive in any order.


class Report(Struct, frozen=True, omit_defaults=True, tag="report"):
    """From a child to its parent. Each repeats what the parent may not have heard yet."""

    token: str
    stage: Stage
    response: JsonObject = {}
    error: str | None = None
    undo_error: str | None = None


class Abort(Struct, frozen=True, tag="abort"):
    """From a cancelled parent to its child."""

    error: str


class Release(Struct, frozen=True, tag="release"):
    """From a parent to its completed child: it may deactivate, after rolling back if told to."""

    undo: bool


class Offer(Struct, frozen=True, tag="offer"):
    """From a failed Flow to its retry: work under a token that was handed on has succeeded after all."""

    step_id: str
    token: str
    outputs: JsonObject


class Decline(Struct, frozen=True, tag="decline"):
    """The answer to an Offer from a retry that did not use the token, and now never will."""

    token: str


Letter: TypeAlias = Report | Abort | Release | Offer | Decline


class Delivery(Struct, frozen=True):
    name: str  # of the due row
    letter: Letter


Message: TypeAlias = Due | Ended | Callback | Cancel | Delivery
