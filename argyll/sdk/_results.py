"""What the SDK adds to the engine's answers, which `model/answers.py` declares."""

from typing import Literal, TypeAlias, TypeVar, cast

from argyll.model import answers
from argyll.sdk._converters import converter
from argyll.sdk._errors import ArgyllError

T = TypeVar("T")

Resolution: TypeAlias = Literal["undo", "undone", "stands", "fold"]


class Flow(answers.Flow, frozen=True):
    def result_as(self, kind: type[T]) -> T:
        """The result of a completed Flow as a Pydantic model, a dataclass or a TypedDict."""
        if self.result is None:
            why = f"{self.error} (code: {self.code})" if self.code else self.error or f"it is {self.status}"
            raise ArgyllError(f"flow {self.id!r} has no result: {why}")
        reader = converter(kind, "the type of a result")
        try:
            return cast(T, reader.read(self.result))
        except ValueError as error:
            raise ArgyllError(f"the result of flow {self.id!r} is no {kind.__name__}: {error}") from None


class FlowPage(answers.Result, frozen=True):
    flows: list[answers.FlowSummary]
    next_cursor: str | None = None
