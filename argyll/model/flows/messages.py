"""What can happen to a Flow. Applying a message twice changes nothing."""

from typing import TypeAlias

from msgspec import Struct

from argyll.model.calls.attempts import Action, FailedAttempt, Follow, Result, Success
from argyll.model.definitions.echoes import NO_SECRETS, Secrets
from argyll.model.definitions.feeds import Feed
from argyll.model.definitions.sensitive import NOTHING_FOUND, Found
from argyll.model.definitions.steps import Step
from argyll.model.flows.attention import Entry, Resolution
from argyll.model.flows.due import DueKey
from argyll.model.flows.failures import Failure
from argyll.model.flows.leases import Progress, Reported
from argyll.model.flows.replanning import Replan
from argyll.model.flows.settlements import Settlement
from argyll.model.flows.state import NO_REMAINS, Remains, Stage
from argyll.model.values.json import JsonObject


class Due(Struct, frozen=True):
    """The Flow's due row with this key may have fallen due."""

    key: DueKey


class Ended(Struct, frozen=True):
    """An attempt is over. With no result it was never sent, and its claim is given back."""

    token: str
    action: Action
    claim: str
    result: Result | None
    sent_at: int = 0
    late: bool = False  # as in its Call
    follow: Follow | None = None  # likewise


class Renew(Struct, frozen=True):
    """A claimed attempt has not been sent yet, and asks for a deadline that counts from `sent_at`."""

    token: str
    claim: str
    sent_at: int


class Callback(Struct, frozen=True):
    step_id: str
    token: str
    action: Action
    result: Success | FailedAttempt | Progress
    signature: str | None
    late: bool = False  # as in the Call that it answers
    retry: bool = False  # its problem ends only the attempt
    attempt: int | None = None  # which one; if None, whichever is under way


class Cancel(Struct, frozen=True):
    reason: str | None
    abandon: bool = False
    undo: bool = True


class Resolve(Struct, frozen=True):
    resolution: Resolution
    definitions: dict[str, Step]  # today's
    feeds: dict[str, Feed]  # likewise
    secrets: Secrets = NO_SECRETS  # of the Step's calls, which the outputs that a person found may repeat
    once: str | None = None  # a Flow ignores a second message with the same


class Settle(Struct, frozen=True):
    settlement: Settlement  # with the token of one item
    secrets: Secrets = NO_SECRETS  # as in Resolve


class Retry(Struct, frozen=True):
    """Starts a new Flow from where this one failed."""

    flow_id: str
    seed: str
    line_id: str  # of the first Flow of the line
    inputs: JsonObject  # they add to the Flow's values, or replace them


class Reveal(Struct, frozen=True):
    """An admin is about to be shown the sensitive values. Each time is recorded."""


class HandOver(Struct, frozen=True):
    """Asks a child of a failed Flow for what the child of the retry can carry over."""

    flow_id: str
    steps: dict[str, Step]  # of its plan
    afresh: bool


class TakeOver(Struct, frozen=True):
    """Brings the answer to a HandOver to the new child, before it begins."""

    records: dict[str, object] | None  # None if the earlier child is still undoing work


# Letters pass between Flows inside due rows, so their tags and fields are a stored form.
# They may arrive in any order.


class Report(Struct, frozen=True, omit_defaults=True, tag="report"):
    """From a child to its parent. Each repeats what the parent may not have heard yet."""

    token: str
    stage: Stage
    response: JsonObject = {}
    failure: Failure | None = None
    undo_failure: Failure | None = None
    remains: Remains = NO_REMAINS
    found: Found = NOTHING_FOUND  # as far as it goes with the response


class Abort(Struct, frozen=True, omit_defaults=True, tag="abort"):
    """From a cancelled parent to its child."""

    failure: Failure
    is_for_goal: bool = False  # the child's Step is a Goal for which the cancel may come too late
    undo: bool = True  # as in the Cancel


class Abandon(Struct, frozen=True, omit_defaults=True, tag="abandon"):
    """An Abort that also gives up the callbacks which were awaited at that time."""

    failure: Failure
    at: int
    is_for_goal: bool = False
    undo: bool = True


class NeedsAttention(Struct, frozen=True, tag="needed"):
    """From a child to its root, which announces the entry too."""

    entry: Entry


class Tags(Struct, frozen=True, tag="tags"):
    """From a child to its root: the values of indexed Attributes."""

    tags: tuple[str, ...]


class StopWaiting(Struct, frozen=True, tag="stop_waiting"):
    """From a parent that has no more use for its child's result. The child's other work goes on."""

    because: str


class Pair(Struct, frozen=True, omit_defaults=True, tag="pair"):
    """To an item that waits for a signal, or did: there may be one now, for it or for those behind it."""

    token: str
    key: str
    left: str | None = None  # the name of the signal, if the item has left that address


class Late(Struct, frozen=True, tag="late"):
    """To a wait that may have failed: a signal that was meant for it is left over, or is no longer."""

    token: str
    signal_id: str
    is_left: bool = False  # as the letter was written


class YourTurn(Struct, frozen=True, tag="your_turn"):
    """To a queued Flow: it has come first for one of its exclusive keys, and may be for all."""


class Release(Struct, frozen=True, omit_defaults=True, tag="release"):
    """From a parent to its completed child: it may deactivate, after rolling back if told to."""

    undo: bool
    keep: str | None = None  # why it must list its compensated work as kept
    is_given_up: bool = False  # it would have been rolled back, if its work did not have to be kept
    stands: bool = False  # a cancel has waived the undo, so kept work is not listed


class ListDoubt(Struct, frozen=True, omit_defaults=True, tag="list_doubt"):
    """From a parent to its child: work in doubt needs attention, even if it has no compensation."""

    token: str | None = None  # or from a Flow to its retry, of one item that it has handed over


class DoubtListed(Struct, frozen=True, tag="doubt_listed"):
    """The answer, which the parent awaits so that its `attention` is whole when it deactivates."""

    token: str


class Undone(Struct, frozen=True, omit_defaults=True, tag="undone"):
    """From a child to its parent: work that a rollback had left standing has been undone after all."""

    token: str
    in_doubt: bool = False  # or may have been


class Offer(Struct, frozen=True, omit_defaults=True, tag="offer"):
    """From a failed Flow to its retry: work under a token that was handed on has succeeded after all."""

    step_id: str
    token: str
    outputs: JsonObject
    found: Found = NOTHING_FOUND  # as far as it goes with them


class Decline(Struct, frozen=True, tag="decline"):
    """The answer to an Offer from a retry that did not use the token, and now never will."""

    token: str


class TriggerFailed(Struct, frozen=True, tag="trigger_failed"):
    """To a root Flow: a Trigger fired for one of its events, and had no effect."""

    trigger_id: str
    error: str


Letter: TypeAlias = (
    TriggerFailed
    | Report
    | Abort
    | Abandon
    | NeedsAttention
    | StopWaiting
    | Pair
    | Late
    | Tags
    | Release
    | ListDoubt
    | DoubtListed
    | Undone
    | Offer
    | Decline
    | YourTurn
)


class Delivery(Struct, frozen=True):
    key: DueKey
    letter: Letter


Message: TypeAlias = (
    Due
    | Ended
    | Renew
    | Callback
    | Reported
    | Cancel
    | Resolve
    | Settle
    | Replan
    | Retry
    | Reveal
    | HandOver
    | TakeOver
    | Delivery
)
