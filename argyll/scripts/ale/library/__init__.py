"""The built-in functions. Importing a module enters its own."""

from argyll.scripts.ale.calling import BUILTINS
from argyll.scripts.ale.library import functions, scalars, sequences

__all__ = ["BUILTINS", "functions", "scalars", "sequences"]
