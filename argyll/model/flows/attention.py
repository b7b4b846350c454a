"""What the engine could not put right by itself, and what a person can say about it."""

from enum import StrEnum

from msgspec import Struct

from argyll.model.values.json import JsonObject


class AttentionKind(StrEnum):
    NOT_UNDONE = "not_undone"
    IN_DOUBT = "in_doubt"
    KEPT = "kept"
    LATE_SIGNAL = "late_signal"
    NOT_FOLDED = "not_folded"


class Entry(Struct, frozen=True, omit_defaults=True):
    """One Work Item, or one fold, that needs attention. Letters carry it, so it is a stored form."""

    kind: AttentionKind
    flow_id: str
    step_id: str
    token: str
    error: str
    trying_until: int | None = None  # the engine goes on calling the compensation


class FailedFold(Struct, frozen=True, omit_defaults=True):
    feed_id: str
    step_id: str
    places: tuple[int, ...]  # of the Work Items whose outputs it was given
    error: str
    is_undo: bool = False  # the Feed has the work, and lacks that it was undone, which no fold can tell it


class Unfolded(Struct, frozen=True, omit_defaults=True):
    """A Flow's record of its folds that failed."""

    failed: dict[str, FailedFold] = {}  # by the tokens of their entries
    logs: tuple[str, ...] = ()  # of the Feeds that `fold` has gone into, which its plan may not lead to


class Remedy(StrEnum):
    UNDO = "undo"
    UNDONE = "undone"
    STANDS = "stands"
    FOLD = "fold"


class Resolution(Struct, frozen=True):
    """Applies to the entries of this Step and token, or of any if one is None."""

    action: Remedy
    step_id: str | None = None
    token: str | None = None
    note: str | None = None
    outputs: JsonObject | None = None  # what the person found at the provider
    fresh_key: bool = False
    force: bool = False  # the undo uses today's definition, even if that reaches another provider

    def covers(self, entry: Entry) -> bool:
        return self.step_id in (None, entry.step_id) and self.token in (None, entry.token)
