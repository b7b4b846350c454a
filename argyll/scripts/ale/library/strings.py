"""Built-ins that make text."""

from typing import Final, NoReturn

from argyll.model.definitions.scripts import ScriptError
from argyll.scripts.ale.library.table import Table
from argyll.scripts.ale.printing import concatenate, show_all
from argyll.scripts.ale.run import Run
from argyll.scripts.ale.values import Value
from argyll.scripts.language import brief

builtin = Table()

_MESSAGE_CHARACTERS: Final = 2000


@builtin("str")
def text(run: Run, *values: Value) -> str:
    return concatenate(run, values)


@builtin("str!")
def printed(run: Run, *values: Value) -> str:
    return show_all(run, values)


@builtin("raise")
def fail(run: Run, *values: Value) -> NoReturn:
    raise ScriptError(brief(concatenate(run, values), _MESSAGE_CHARACTERS))
