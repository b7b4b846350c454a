"""What the SDK adds to the engine's answers, which `model/answers.py` declares."""

from typing import Literal, TypeAlias, TypeVar, cast

from msgspec import UNSET

from argyll.model import answers
from argyll.model.values.json import Json
from argyll.sdk._converters import converter
from argyll.sdk._errors import ArgyllError

T = TypeVar("T")

Resolution: TypeAlias = Literal["undo", "undone", "stands", "fold"]


class Flow(answers.Flow, frozen=True):
    def __repr__(self) -> str:
        """The plan and the executions would fill a screen. `to_json` has them."""
        shown = {"id": self.id, "status": self.status, "result": self.result, "error": self.error}
        fields = [f"{name}={value!r}" for name, value in shown.items() if value is not None]
        if self.attention:
            fields.append(f"attention={self.attention!r}")
        return f"Flow({', '.join(fields)}, ...)"

    def result_as(self, kind: type[T]) -> T:
        """The result of a completed Flow as a Pydantic model, a dataclass or a TypedDict."""
        if self.result is None:
            why = f"{self.error} (code: {self.code})" if self.code else self.error or f"it is {self.status}"
            raise ArgyllError(f"flow {self.id!r} has no result: {why}")
        return _read(self.result, kind, f"the result of flow {self.id!r}")


class FeedState(answers.FeedState, frozen=True):
    def value_as(self, kind: type[T]) -> T:
        """The value as a `Decimal`, a model or any other type."""
        if self.value is UNSET:
            raise ArgyllError(f"feed {self.id!r} has a value for each key: ask for one")
        return _read(self.value, kind, f"the value of feed {self.id!r}")


class FeedValue(answers.FeedValue, frozen=True):
    def value_as(self, kind: type[T]) -> T:
        return _read(self.value, kind, f"the value of the key {self.key!r}")


def _read(value: Json, kind: type[T], what: str) -> T:
    reader = converter(kind, f"the type of {what}")
    try:
        return cast(T, reader.read(value))
    except ValueError as error:
        raise ArgyllError(f"{what} is no {kind.__name__}: {error}") from None


class FlowPage(answers.Result, frozen=True):
    flows: list[answers.FlowSummary]
    next_cursor: str | None = None
