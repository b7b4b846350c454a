"""Labels: what root Flows are found by. A commit adds them, and most last as long as their Flow."""

from collections.abc import Iterable
from enum import StrEnum
from typing import NamedTuple

from argyll.model.flows.failures import Failure


class LabelKind(StrEnum):
    TAG = "tag"
    VALUE = "value"  # of an indexed Attribute, whatever its name
    GOAL = "goal"
    FAILED_STEP = "failed"
    CODE = "code"
    RETRIED = "retried"
    LINE = "line"
    BATCH = "batch"  # added by a batch that has acted on the Flow, and deleted with it
    OVERDUE = "overdue"  # until its Flow deactivates


class Label(NamedTuple):
    kind: LabelKind
    value: str = ""


OVERDUE = Label(LabelKind.OVERDUE)


def of_failure(failure: Failure) -> list[Label]:
    return [Label(LabelKind.CODE, failure.code), *(Label(LabelKind.FAILED_STEP, id) for id in failure.steps)]


def values_in(indexed: Iterable[str]) -> list[str]:
    """Of the tags NAME:VALUE that indexed Attributes have given."""
    return [tag.partition(":")[2] for tag in indexed]
