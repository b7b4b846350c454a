"""The names that every script starts with."""

from typing import Final

from argyll.scripts.ale.library import arithmetic, functions, lazy, objects, predicates, sequences, strings
from argyll.scripts.ale.values import Value

BUILTINS: Final[dict[str, Value]] = {
    "true": True,
    "false": False,
    "null": None,
    **arithmetic.builtin,
    **functions.builtin,
    **lazy.builtin,
    **objects.builtin,
    **predicates.builtin,
    **sequences.builtin,
    **strings.builtin,
}
