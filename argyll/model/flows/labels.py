"""Labels: what root Flows are found by."""

from enum import StrEnum
from typing import NamedTuple


class LabelKind(StrEnum):
    TAG = "tag"
    GOAL = "goal"
    FAILED_STEP = "failed"
    RETRIED = "retried"
    RETRY_OF = "retry_of"


class Label(NamedTuple):
    kind: LabelKind
    value: str = ""
