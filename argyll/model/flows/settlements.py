"""What a person can do with a Work Item that waits."""

from enum import StrEnum

from msgspec import Struct

from argyll.model.values.json import JsonObject


class SettleAction(StrEnum):
    COMPLETE = "complete"
    FAIL = "fail"
    NOW = "now"


class Settlement(Struct, frozen=True):
    action: SettleAction
    step_id: str
    token: str | None = None
    note: str | None = None
    outputs: JsonObject | None = None
    compensation: bool | None = None  # which of the item's two actions is meant; if None, either
