"""What can go wrong in an expression, and where."""

from typing import Final, Literal, TypeAlias

from lark import Token

from argyll.model.definitions.scripts import ScriptError
from argyll.scripts.language import OverBudget, brief

Kind: TypeAlias = Literal["syntax", "function", "type", "missing", "arithmetic", "limit"]

_QUOTED_LENGTH: Final = 40


class ExpressionError(ScriptError):
    def __init__(self, kind: Kind, message: str, at: Token) -> None:
        offset = f" at offset {at.start_pos}" if kind == "syntax" else ""
        super().__init__(f"line {at.line}, column {at.column}: {kind} error{offset}: {message}")
        self.kind = kind


class Fault(Exception):
    """Raised by code that works on values and does not know where in the text it was called from."""

    def __init__(self, kind: Kind, message: str) -> None:
        super().__init__(message)
        self.kind: Final = kind


UNPLACED: Final = (Fault, OverBudget)


def placed(error: Fault | OverBudget, at: Token) -> ExpressionError:
    return ExpressionError(error.kind if isinstance(error, Fault) else "limit", str(error), at)


def quoted(text: str) -> str:
    return repr(brief(str(text), _QUOTED_LENGTH))
