"""Events, and the aggregates within which they are numbered."""

from hashlib import blake2b
from typing import NamedTuple

from msgspec import Struct

from argyll.model.values import JsonObject, dumps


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


class Event(NamedTuple):
    type: str
    data: JsonObject


class RecordedEvent(Struct, frozen=True):
    aggregate: Aggregate
    sequence: int
    at: int
    type: str
    data: JsonObject


class Notice(NamedTuple):
    """A hint to listeners that an aggregate has gained the events from `first` up to `next_sequence`."""

    aggregate: Aggregate
    first: int
    next_sequence: int
    has_outcome: bool = False
