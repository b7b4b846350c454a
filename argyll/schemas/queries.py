"""Query strings, and the search for Flows."""

from collections.abc import Callable
from typing import Any

from marshmallow import EXCLUDE, Schema, ValidationError, post_load

from argyll.model.audit import AuditAction
from argyll.model.definitions.feeds import OnChange
from argyll.model.definitions.waits import LONGEST_MS
from argyll.model.flows.failures import Code
from argyll.model.flows.state import FlowStatus
from argyll.model.flows.views import FlowQuery
from argyll.model.values.json import Json, JsonObject
from argyll.schemas import spellings
from argyll.schemas.base import Shape, mistake
from argyll.schemas.fields import Choice, Flag, Id, Instant, Plain, SetOf, Tags, Text, Whole

LAST_SEQUENCE = 2**53

_LONGEST_PAGE = 1000
_OUTDATED = "Whether it is active, and a replan would change it or be refused"
_HTTP_STATUS = "That of the answer which made it fail; 0 for a failure that has none"


class Digits(Whole):
    def _deserialize(self, value: Json, *_: Any, **__: Any) -> int:
        is_number = value.isascii() and value.isdigit() and len(value) < 20
        return super()._deserialize(int(value) if is_number else value)


class Switch(Plain):
    def _deserialize(self, value: Json, *_: Any, **__: Any) -> bool:
        if value.lower() not in ("true", "1", "", "false", "0"):
            raise ValidationError("must be true or false")
        return value.lower() not in ("false", "0")

    def json_schema(self, describe: Callable[[Any], Json]) -> Json:
        return {"type": "boolean"}


class Pasted(Text):
    """Without the spaces around it. A blank one is refused, since as a filter it would pass every Flow."""

    def _deserialize(self, value: Json, *_: Any, **__: Any) -> str:
        if not (text := super()._deserialize(value).strip()):
            raise ValidationError("must not be blank")
        return text


class WaitQuerySchema(Shape):
    wait = Digits("How many milliseconds to wait for the Flow's outcome", most=60_000)


class StateQuerySchema(WaitQuerySchema):
    reveal = Switch("Show the sensitive values. It needs the role admin, and records the event `revealed`")


class OwnerQuerySchema(Shape):
    owner = Id("Marks what is stored as this owner's")
    take_over = Switch("Replace even what another owner has marked")


class FeedsQuerySchema(OwnerQuerySchema):
    feeds = Choice((OnChange.KEEP, OnChange.RESET), "What becomes of the value of a Feed that has changed")


class ApplyQuerySchema(FeedsQuerySchema):
    dry_run = Switch("Check and report, but store nothing")
    prune = Switch("Delete the owner's definitions that the bundle lacks")

    @post_load
    def _check(self, data: JsonObject, **_: Any) -> JsonObject:
        if data.get("prune") and "owner" not in data:
            raise mistake("prune", "needs an owner, since it deletes only what that owner has marked")
        return data


class AuditQuerySchema(Shape):
    actor = Text("Only what this caller did")
    action = Choice(AuditAction)
    target = Text('Such as "flow/order-17" or "step/charge"')
    since = Instant("At this time or later")
    until = Instant("Before this time")
    limit = Digits("100 by default", least=1, most=_LONGEST_PAGE)
    cursor = Digits("The next_cursor of the page before", most=LAST_SEQUENCE)


class CallbackQuerySchema(Schema):
    class Meta:
        unknown = EXCLUDE  # the webhook URL has parameters of its own, and a service may add any

    retry = Switch("A problem ends only this attempt, as a 500 would")
    progress = Switch("The attempt goes on. The body is how far it has come, and the answer has `stop`")
    within = Digits("With progress: it may be silent for this many milliseconds", most=LONGEST_MS)
    attempt = Digits(
        "With retry or progress: the call's Argyll-Attempt, so that no later attempt is meant", least=1
    )


class EventsQuerySchema(Shape):
    first = Digits("The first sequence wanted", data_key="from", most=LAST_SEQUENCE)
    limit = Digits("All by default", least=1)


class PageQuerySchema(Shape):
    limit = Digits("100 by default", least=1, most=_LONGEST_PAGE)
    cursor = Text("The next_cursor of the page before")


class _FlowFilters(Shape):
    search = Pasted("A Flow's or a child's id, a tag, or the value of an indexed Attribute")
    id_prefix = Text()
    tags = Tags("A Flow must have all of these", most=10)
    statuses = SetOf(Choice(FlowStatus), "A Flow must have one of these")
    goals = SetOf(Id(), "A Flow must have one of these among its goals", most=100, of="goals")
    failed_step = Id("The Step of the root cause, or one inside it if that is a sub-flow")
    outdated_step = Id("It is active, and its plan has another version of this Step")
    codes = SetOf(Choice(Code), "A Flow must have failed with one of these")
    batch = Id("This batch has acted on it")
    since = Instant("Started at this time or later")
    until = Instant("Started before this time")
    failed_since = Instant("Failed at this time or later")


class FlowListSchema(_FlowFilters, PageQuerySchema):
    """The filters as a query string, where a list is a repeated name."""

    failed = Switch("Whether it has failed, even if it is still rolling back")
    http_status = Digits(_HTTP_STATUS, most=999)
    cancelled = Switch("Whether its code is `cancelled`")
    attention = Switch("Whether it needs attention")
    overdue = Switch("Whether it is past its warn_after, and has not deactivated")
    outdated = Switch(_OUTDATED)
    retried = Switch("Whether it has been retried")


class FlowQuerySchema(_FlowFilters):
    failed = Flag("Whether it has failed, even if it is still rolling back")
    http_status = Whole(_HTTP_STATUS, most=999)
    cancelled = Flag("Whether its code is `cancelled`")
    attention = Flag("Whether it needs attention")
    overdue = Flag("Whether it is past its warn_after, and has not deactivated")
    outdated = Flag(_OUTDATED)
    retried = Flag("Whether it has been retried")
    limit = Whole("100 by default", least=1, most=_LONGEST_PAGE)
    cursor = Text("The next_cursor of the page before")

    respell = staticmethod(spellings.labels)

    @post_load
    def _build(self, data: JsonObject, **_: Any) -> FlowQuery:
        return FlowQuery(cursor=data.pop("cursor", "") or None, **data)
