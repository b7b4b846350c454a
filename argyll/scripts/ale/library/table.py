"""How a Python function becomes a built-in."""

import inspect
from collections.abc import Callable
from typing import TypeVar

from argyll.scripts.ale.calling import Arity, Builtin
from argyll.scripts.ale.values import Value

F = TypeVar("F", bound=Callable[..., Value])


class Table(dict[str, Builtin]):
    def __call__(self, *names: str) -> Callable[[F], F]:
        """Enters a function under these names. Its parameters after the run give its arity."""

        def enter(function: F) -> F:
            parameters = inspect.getfullargspec(function)
            most = len(parameters.args) - 1
            arity = Arity(most - len(parameters.defaults or ()), None if parameters.varargs else most)
            self.update({name: Builtin(name, arity, function) for name in names})
            return function

        return enter
