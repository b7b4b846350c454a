"""Events, and the aggregates within which they are numbered."""

from enum import StrEnum
from hashlib import blake2b
from typing import NamedTuple

from msgspec import Struct

from argyll.model.values.json import JsonObject, dumps


class Aggregate(NamedTuple):
    kind: str  # flow, feed, catalog or cluster
    id: str

    @property
    def key(self) -> bytes:
        """What rows refer to it by: a deep child Flow's id would outgrow an index key."""
        return blake2b(f"{self.kind}/{dumps(self.id)}".encode(), digest_size=16).digest()


CATALOG = Aggregate("catalog", "_")
CLUSTER = Aggregate("cluster", "_")


def flow_key(flow_id: str) -> bytes:
    return Aggregate("flow", flow_id).key


class EventType(StrEnum):
    FLOW_STARTED = "flow_started"
    KEYS_TAKEN = "keys_taken"
    FLOW_COMPLETED = "flow_completed"
    FLOW_FAILED = "flow_failed"
    FLOW_DEACTIVATED = "flow_deactivated"
    UNDO_WAIVED = "undo_waived"
    FLOW_OVERDUE = "flow_overdue"
    FLOW_ABANDONED = "flow_abandoned"
    FLOW_RETRIED = "flow_retried"
    FLOW_REPLANNED = "flow_replanned"
    FLOW_DETACHED = "flow_detached"
    ATTENTION_NEEDED = "attention_needed"
    ATTENTION_RESOLVED = "attention_resolved"
    TRIGGER_FAILED = "trigger_failed"
    REVEALED = "revealed"

    STEP_STARTED = "step_started"
    ATTRIBUTE_SET = "attribute_set"
    STEP_COMPLETED = "step_completed"
    STEP_FAILED = "step_failed"
    STEP_SKIPPED = "step_skipped"
    DISPATCH_DEFERRED = "dispatch_deferred"

    WORK_STARTED = "work_started"
    WORK_PROGRESS = "work_progress"
    WORK_SUCCEEDED = "work_succeeded"
    WORK_SUCCEEDED_LATE = "work_succeeded_late"
    SIGNAL_REFUSED = "signal_refused"
    OUTPUT_MISMATCH = "output_mismatch"
    WORK_SETTLED = "work_settled"
    WORK_FAILED = "work_failed"
    WORK_NOT_COMPLETED = "work_not_completed"
    WORK_RETRY_SCHEDULED = "work_retry_scheduled"
    WORK_FOLLOW_SCHEDULED = "work_follow_scheduled"

    COMP_STARTED = "comp_started"
    COMP_SUCCEEDED = "comp_succeeded"
    COMP_FAILED = "comp_failed"
    COMP_FOLLOW_SCHEDULED = "comp_follow_scheduled"
    COMP_RETRY_SCHEDULED = "comp_retry_scheduled"

    FEED_FOLDED = "feed_folded"
    FEED_FOLD_FAILED = "feed_fold_failed"
    STEP_HEALTH_CHANGED = "step_health_changed"

    STEP_REGISTERED = "step_registered"
    STEP_UPDATED = "step_updated"
    STEP_UNREGISTERED = "step_unregistered"
    SPACE_REGISTERED = "space_registered"
    SPACE_UPDATED = "space_updated"
    SPACE_UNREGISTERED = "space_unregistered"
    FEED_REGISTERED = "feed_registered"
    FEED_UPDATED = "feed_updated"
    FEED_UNREGISTERED = "feed_unregistered"
    SCHEDULE_REGISTERED = "schedule_registered"
    SCHEDULE_UPDATED = "schedule_updated"
    SCHEDULE_UNREGISTERED = "schedule_unregistered"
    TRIGGER_REGISTERED = "trigger_registered"
    TRIGGER_UPDATED = "trigger_updated"
    TRIGGER_UNREGISTERED = "trigger_unregistered"
    CONNECTION_REGISTERED = "connection_registered"
    CONNECTION_UPDATED = "connection_updated"
    CONNECTION_UNREGISTERED = "connection_unregistered"


class Event(NamedTuple):
    type: EventType
    data: JsonObject


class RecordedEvent(Struct, frozen=True):
    aggregate: Aggregate
    sequence: int
    at: int
    type: str  # may be one that only a later release knows
    data: JsonObject


class Notice(NamedTuple):
    """A hint to listeners that an aggregate has gained the events from `first` up to `next_sequence`."""

    aggregate: Aggregate
    first: int
    next_sequence: int
    has_outcome: bool = False
