"""What the engine could not put right by itself, and what a person can say about it."""

from enum import StrEnum

from msgspec import Struct


class AttentionKind(StrEnum):
    NOT_UNDONE = "not_undone"
    IN_DOUBT = "in_doubt"
    KEPT = "kept"
    LATE_SIGNAL = "late_signal"


class Entry(Struct, frozen=True):
    """One Work Item that needs attention. Letters carry it, so it is a stored form."""

    kind: AttentionKind
    flow_id: str
    step_id: str
    token: str
    error: str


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

    def covers(self, entry: Entry) -> bool:
        return self.step_id in (None, entry.step_id) and self.token in (None, entry.token)
