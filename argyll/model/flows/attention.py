"""What the engine could not put right by itself, and what a person can say about it."""

from enum import StrEnum

from msgspec import Struct

from argyll.model.values.json import JsonObject


class AttentionKind(StrEnum):
    NOT_UNDONE = "not_undone"
    IN_DOUBT = "in_doubt"
    KEPT = "kept"
    LATE_SIGNAL = "late_signal"


class Entry(Struct, frozen=True, omit_defaults=True):
    """One Work Item that needs attention. Letters carry it, so it is a stored form."""

    kind: AttentionKind
    flow_id: str
    step_id: str
    token: str
    error: str
    trying_until: int | None = None  # the engine goes on calling the compensation


class Remedy(StrEnum):
    UNDO = "undo"
    UNDONE = "undone"
    STANDS = "stands"


class Resolution(Struct, frozen=True):
    """Applies to the entries of this Step and token, or of any if one is None."""

    action: Remedy
    step_id: str | None = None
    token: str | None = None
    note: str | None = None
    outputs: JsonObject | None = None  # what the person found at the provider
    fresh_key: bool = False

    def covers(self, entry: Entry) -> bool:
        return self.step_id in (None, entry.step_id) and self.token in (None, entry.token)
