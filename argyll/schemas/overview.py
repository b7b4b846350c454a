"""The overview, and the settings that a Step has unless it gives its own."""

from argyll.model.definitions.steps import Backoff
from argyll.schemas.base import Shape, View
from argyll.schemas.fields import Choice, Count, Flag, Instant, Items, Object, Text
from argyll.schemas.queries import Digits

_DAY = 86_400_000


class OverviewQuerySchema(Shape):
    stride = Digits("The length of a period in milliseconds; an hour by default", least=1000, most=31 * _DAY)
    periods = Digits("How many periods, up to the present; 24 by default", least=1, most=200)


class PeriodSchema(View):
    since = Instant(required=True)
    until = Instant(required=True)
    active = Count(required=True)
    completed = Count(required=True)
    failed = Count(required=True)


class QueueSchema(View):
    kind = Text("What it waits for: a kind of waiting_for, or connection", required=True)
    step_id = Text()
    connection_id = Text("In place of step_id, for work that a Connection holds")
    count = Count("Of Work Items; for exclusive keys, of Flows", required=True)
    since = Instant("Since when the oldest has waited", required=True)
    flows = Items(Text(), "Up to three of the Flows that have waited longest", required=True)


class OverviewSchema(View):
    active = Count("Root Flows that have not deactivated", required=True)
    attention = Count("Root Flows that need attention", required=True)
    waits = Count("Work Items that wait for a signal", required=True)
    periods = Items(Object(PeriodSchema), "Root Flows by when they started, oldest first", required=True)
    queues = Items(Object(QueueSchema), "Work that is due but has not begun, oldest first", required=True)
    incomplete = Flag("Whether a count stopped at its bound", required=True)


class DefaultsSchema(View):
    step_timeout = Count(data_key="timeout", required=True)
    max_retries = Count(required=True)
    init_backoff = Count(required=True)
    max_backoff = Count(required=True)
    backoff_type = Choice(Backoff, required=True)
    memo_ttl = Count(required=True)
