"""`@step`: a typed function as a service Step."""

import asyncio
import functools
import inspect
import re
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from typing import Any, Generic, NamedTuple, ParamSpec, TypeVar, Unpack, overload

from argyll.model.values import JsonObject
from argyll.sdk import _options
from argyll.sdk._attributes import attributes, check_compensator
from argyll.sdk._calls import Call, Webhook
from argyll.sdk._errors import DefinitionError
from argyll.sdk._options import ActionOptions, CompensatorOptions, StepOptions, given, names
from argyll.sdk._signatures import Parameters, Returns

P = ParamSpec("P")
R = TypeVar("R")
F = TypeVar("F", bound=Callable[..., Any])

_ID = re.compile(r"(?!\.+$)[A-Za-z0-9_.+-]{1,200}")


class Action(NamedTuple):
    """An invocation or a compensation."""

    function: Callable[..., Any]
    parameters: Parameters
    settings: JsonObject
    returns: Returns | None = None

    def perform(self, body: JsonObject, call: Call) -> JsonObject:
        value = _finished(self.function(**self.parameters.arguments(body, call)))
        if self.settings.get("mode") != "async":
            return self._outputs(value)
        if value is not None:
            # No patience: the engine is waiting for this request, and repeats it if it fails.
            Webhook(call.webhook_url, patience=0).complete(self._outputs(value))
        return {}

    def _outputs(self, value: Any) -> JsonObject:
        return self.returns.body(value) if self.returns else {}


class Step(Generic[P, R]):
    """What `@step` makes of a function. Calling it calls the function, and nothing else."""

    def __init__(self, function: Callable[P, R], options: StepOptions) -> None:
        functools.update_wrapper(self, function, updated=())
        with _naming("Step", function):
            _options.check(options, StepOptions)
            self.id = options.get("id", function.__name__)
            for id in (self.id, *options.get("feeds", {}).values()):
                if not _ID.fullmatch(id):
                    raise DefinitionError(f"{id!r} is no id: ids are 1 to 200 of A-Z a-z 0-9 _ . + -")
            self._returns = Returns(function, options.get("output"), options.get("mode") == "async")
            self._actions = {"invoke": _action(function, options, self._returns)}
            self._attributes = attributes(self._actions["invoke"].parameters, self._returns, options)
            self._work_config = _options.work_config(options)
        self._function = function
        self._options = options

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R:
        return self._function(*args, **kwargs)

    def __repr__(self) -> str:
        return f"<Step {self.id}>"

    @overload
    def compensator(self, function: F, /) -> F: ...
    @overload
    def compensator(self, /, **options: Unpack[CompensatorOptions]) -> Callable[[F], F]: ...
    def compensator(self, function: Any = None, /, **options: Unpack[CompensatorOptions]) -> Any:
        """Makes a function undo this Step. Its parameters name the inputs and outputs that it needs."""
        if function is None:
            return lambda function: self.compensator(function, **options)  # type: ignore[call-overload]
        with _naming("compensator", function):
            _options.check(options, CompensatorOptions)
            if existing := self._actions.get("compensate"):
                raise DefinitionError(f"{self.id} has a compensator already, {existing.function.__name__}")
            if "memoize" in self._options:
                raise DefinitionError(f"{self.id} is memoized, and a result that Flows share can't be undone")
            action = _action(function, options)
            action.settings.update(given(when=options.get("when")))
            check_compensator(action.parameters, self._actions["invoke"].parameters, self._returns, options)
            self._work_config |= given(compensate=_options.retry_config(options) or None)
        self._actions["compensate"] = action
        return function

    def _definition(self, url: str) -> JsonObject:
        """Its actions are served below `url`."""
        undo = self._actions.get("compensate")
        compensated = undo.parameters.inputs if undo else {}
        return given(
            id=self.id,
            type="service",
            description=inspect.getdoc(self._function),
            tags=names(self._options.get("tags", ())),
            handling="compensated" if undo else "memoized" if "memoize" in self._options else None,
            strict=self._options.get("strict") or None,
            attributes={
                name: attribute | given(compensated=name in compensated or None)
                for name, attribute in self._attributes.items()
            },
            http={
                name: {"endpoint": f"{url}/{name}", **each.settings} for name, each in self._actions.items()
            },
            work_config=self._work_config or None,
        )


@overload
def step(function: Callable[P, R], /, **options: Unpack[StepOptions]) -> Step[P, R]: ...
@overload
def step(**options: Unpack[StepOptions]) -> Callable[[Callable[P, R]], Step[P, R]]: ...
def step(function: Any = None, /, **options: Unpack[StepOptions]) -> Any:
    """Makes a function a Step: its parameters are the inputs, and its return type names the outputs."""
    if function is None:
        return lambda function: Step(function, options)
    return Step(function, options)


def _action(function: Callable[..., Any], options: ActionOptions, returns: Returns | None = None) -> Action:
    parameters = Parameters(function)
    if options.get("mode") == "async" and not parameters.call_names:
        raise DefinitionError("it is async, so it needs a parameter of type Call, which has the webhook_url")
    return Action(function, parameters, _options.action(options), returns)


def _finished(value: Any) -> Any:
    """Judged by the result, since a decorator can hide that a function has not run its body yet."""
    if inspect.isawaitable(value):
        value = asyncio.run(_awaited(value))
    if inspect.isgenerator(value) or inspect.isasyncgen(value):
        raise TypeError("the function gave a generator, whose body has not run: it must return, not yield")
    return value


async def _awaited(value: Awaitable[Any]) -> Any:
    while inspect.isawaitable(value):
        value = await value
    return value


@contextmanager
def _naming(role: str, function: Any) -> Iterator[None]:
    if not (inspect.isfunction(function) or inspect.ismethod(function)):
        raise DefinitionError(f"a {role} must be a function, not {function!r}; options go by name")
    try:
        yield
    except DefinitionError as mistake:
        raise DefinitionError(f"{role} {function.__name__}: {mistake}") from None
