"""Flows as answers show them."""

from typing import Any

from marshmallow import pre_dump

from argyll.model.flows.attention import AttentionKind
from argyll.model.flows.failures import Code
from argyll.model.flows.state import FlowStatus, ItemStatus, StepStatus
from argyll.model.flows.views import FlowPage, WaitKind
from argyll.model.values.json import JsonObject
from argyll.model.waiting.priority import Priority
from argyll.schemas.base import View
from argyll.schemas.fields import Choice, Count, Flag, Instant, Items, Map, Object, Text, Value, Values
from argyll.schemas.plans import PlanSchema


class WaitSchema(View):
    kind = Choice(WaitKind, required=True)
    text = Text('Completes "It waits for ..."', required=True)
    attribute = Text()
    steps = Items(Text())
    until = Instant()
    flow_id = Text()
    signal = Text()
    key = Text()
    connection = Text()


class ItemSchema(View):
    status = Choice(ItemStatus, required=True)
    started_at = Instant()
    completed_at = Instant()
    inputs = Values("Of a for_each Step, only the item's own elements")
    outputs = Values()
    error = Text()
    code = Choice(Code, "Why it failed")
    retry_count = Count(required=True)
    next_retry_at = Instant()
    child_flow_id = Text()
    in_doubt = Flag("It failed, but its service may have done the work")
    carried_over = Flag("Its work was done by an earlier Flow")
    waiting_for = Items(Object(WaitSchema))


class ExecutionSchema(View):
    status = Choice(StepStatus, required=True)
    started_at = Instant()
    duration = Count("In milliseconds")
    inputs = Values()
    outputs = Values()
    error = Text("Why it failed, or was skipped")
    code = Choice(Code, "Why it failed")
    unsatisfied = Items(Text(), "The inputs that could not be met")
    carried_over = Flag("Its outputs come from the Flow that this one retries")
    work_items = Map(Object(ItemSchema), "By receipt token", required=True)
    waiting_for = Items(Object(WaitSchema))


class CandidateSchema(View):
    nullable = ("value",)
    value = Value(required=True)
    step = Text("Absent for a value that the Flow was started with")
    set_at = Instant(required=True)


class EntrySchema(View):
    kind = Choice(AttentionKind, required=True)
    flow_id = Text(required=True)
    step_id = Text(required=True)
    token = Text(required=True)
    error = Text(required=True)


class ResolvedSchema(View):
    resolved = Count("How many entries the action applied to", required=True)
    folded = Items(Text(), "The Feeds that keep a contribution of that work")


class FlowSchema(View):
    id = Text(required=True)
    status = Choice(FlowStatus, required=True)
    created_at = Instant(required=True)
    last_updated = Instant(required=True)
    completed_at = Instant()
    deactivated_at = Instant()
    error = Text()
    code = Choice(Code, "Why it failed")
    failed_step = Text("The Step of the root cause")
    result = Values()
    plan = Object(PlanSchema, required=True)
    tags = Items(Text(), required=True)
    exclusive = Items(Text(), "The keys that it holds or queues for, until it deactivates")
    priority = Choice(Priority, required=True)
    metadata = Map(Text(), required=True)
    feeds = Values(
        "What it has read: each Feed's value, or for a keyed Feed its values by key", required=True
    )
    attributes = Map(Items(Object(CandidateSchema)), required=True)
    executions = Map(Object(ExecutionSchema), required=True)
    attention = Items(Object(EntrySchema), "What needs a person, here and in its children")
    retried_by = Text()


class StartedSchema(View):
    flow_id = Text(required=True)
    status = Choice(FlowStatus, "Only with ?wait")
    result = Values()
    error = Text()
    code = Choice(Code, "Why it failed")


class FlowStatusSchema(View):
    id = Text(required=True)
    status = Choice(FlowStatus, "active until the Flow deactivates", required=True)


class FlowSummarySchema(FlowStatusSchema):
    timestamp = Instant("When it started", required=True)
    tags = Items(Text(), required=True)
    error = Text()
    code = Choice(Code, "Why it failed")
    goals = Items(Text(), "Of all its goal sets", required=True)
    failed_step = Text("The Step of the root cause")
    retried_by = Text()
    attention = Count("How many entries need attention", required=True)


class FlowPageSchema(View):
    flows = Items(Object(FlowSummarySchema), "Root Flows, newest first", required=True)
    count = Count(required=True)
    has_more = Flag(required=True)
    next_cursor = Text()

    @pre_dump
    def _count(self, page: FlowPage, **_: Any) -> JsonObject:
        more = {"has_more": page.next_cursor is not None, "next_cursor": page.next_cursor}
        return {"flows": page.flows, "count": len(page.flows), **more}
