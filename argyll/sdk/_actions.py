"""A user's function: its parameters read as inputs, its return type read as outputs, and calling it.

It may be plain or `async def`. Nothing here knows HTTP.
"""

import asyncio
import inspect
from collections.abc import Awaitable, Callable, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from functools import partial, wraps
from types import NoneType, SimpleNamespace
from typing import Any, NamedTuple, TypeAlias, TypeVar, get_args, get_type_hints

from argyll.model.values.json import JsonObject, dumps
from argyll.sdk import _pydantic
from argyll.sdk._calls import Call, Webhook, answer_to
from argyll.sdk._converters import Converter, Slot, converter
from argyll.sdk._errors import DefinitionError, Fail, MissingInput, UnfitInput
from argyll.sdk._types import without_none

_NO_DEFAULT = inspect.Parameter.empty

T = TypeVar("T")

IS_ON_OTHER_LOOP = ContextVar("IS_ON_OTHER_LOOP", default=False)
"""The event loop is not the application's, so it can't share what the application has opened on its own."""

Outputs: TypeAlias = JsonObject | None
"""None if they are to come by webhook."""

Work: TypeAlias = Callable[[], Outputs | Awaitable[Outputs]]


class Input(NamedTuple):
    converter: Converter
    default: Any

    @property
    def type(self) -> str:
        return self.converter.type

    @property
    def is_required(self) -> bool:
        return self.default is _NO_DEFAULT

    def default_text(self) -> str | None:
        """None if it has no default that the engine could send in its place."""
        if self.is_required or self.default is None:
            return None
        try:
            plain = self.converter.write(self.default)
            return dumps(plain) if self.converter.read(plain) == self.default else None
        except (TypeError, ValueError):
            return None


class Parameters:
    def __init__(self, function: Callable[..., Any]) -> None:
        self.inputs: dict[str, Input] = {}
        self.call_names: list[str] = []
        hints = hints_of(function)
        for name, parameter in inspect.signature(function).parameters.items():
            if parameter.kind not in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY):
                raise DefinitionError(
                    f"the parameter {name!r} is {parameter.kind.description}, and inputs are passed by name"
                )
            if marker := _fastapis_marker([parameter.default, hints.get(name)]):
                raise DefinitionError(
                    f"the parameter {name!r} has FastAPI's {marker}(), which only FastAPI fills:"
                    " get the value inside the function, or bind it with functools.partial."
                    " For an input, leave the marker out"
                )
            if name not in hints:
                raise DefinitionError(f"the parameter {name!r} needs a type; Any takes every value")
            if _pydantic.is_field(parameter.default):
                raise DefinitionError(f"a Field is no default: write {name}: Annotated[TYPE, Field(...)]")
            if without_none(hints[name]) is Call:
                self.call_names.append(name)
            else:
                self.inputs[name] = Input(converter(hints[name], f"the type of {name!r}"), parameter.default)

    def slots(self, *, with_defaults: bool = False) -> dict[str, Slot]:
        return {
            name: Slot(
                each.type,
                each.is_required,
                each.default_text() if with_defaults else None,
                each.converter.holds_secret(),
            )
            for name, each in self.inputs.items()
        }

    def arguments(self, body: JsonObject, call: Call) -> dict[str, Any]:
        """Other keys are ignored: a Flow planned before a deploy still sends a parameter that has gone."""
        for name, each in self.inputs.items():
            if each.is_required and name not in body:
                if call.in_doubt:
                    raise UnfitInput(f"input {name!r} is missing, and work in doubt has no outputs")
                raise MissingInput(f"input {name!r} is missing")
        arguments: dict[str, Any] = dict.fromkeys(self.call_names, call)
        for name, each in self.inputs.items():
            if name in body:
                try:
                    arguments[name] = each.converter.read(body[name])
                except ValueError as error:
                    raise UnfitInput(f"input {name!r}: {error}") from None
            else:
                arguments[name] = each.default
        return arguments


class Returns:
    def __init__(self, function: Callable[..., Any], output: str | None, is_async: bool) -> None:
        hints = hints_of(function)
        if "return" not in hints:
            raise DefinitionError("it needs a return type; None means no outputs")
        annotation = without_none(hints["return"]) if is_async else hints["return"]
        self._converter = converter(annotation, "the return type", written=True)
        self._output = output
        self.outputs = self._read_outputs(annotation is NoneType)

    def body(self, value: Any) -> JsonObject:
        """Checked here, where the error can name the Step at fault."""
        try:
            plain = self._converter.write(value)
        except (TypeError, ValueError) as error:
            raise TypeError(f"the result doesn't fit the return type: {error}") from None
        if self._output is not None:
            return {self._output: plain}
        if isinstance(plain, list):  # a NamedTuple
            return dict(zip(self.outputs, plain, strict=False))
        return dict(plain or {})

    def _read_outputs(self, is_none: bool) -> Mapping[str, Slot]:
        if is_none:
            if self._output is not None:
                raise DefinitionError(f"it returns None, so it has no value for the output {self._output!r}")
            return {}
        if self._output is not None:
            return {self._output: Slot(self._converter.type)}
        if (fields := self._converter.fields()) is None:
            raise DefinitionError(
                "its return type must name the outputs: use a TypedDict, a dataclass, a NamedTuple or a"
                ' Pydantic model, or name one value with output="..."'
            )
        return fields


def _fastapis_marker(values: Iterable[Any]) -> str | None:
    """The name of the first, such as Depends or Header, among these defaults and types."""
    for each in values:
        if any(kind.__module__ == "fastapi.params" for kind in type(each).__mro__):
            return type(each).__name__
        if inner := _fastapis_marker(get_args(each)):
            return inner
    return None


def hints_of(function: Callable[..., Any], names: Iterable[str] | None = None) -> dict[str, Any]:
    """With `names`, only those are evaluated."""
    if inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function):
        raise DefinitionError("it must return its result, not yield it")
    written = getattr(function, "__annotations__", {})
    chosen = {name: written[name] for name in (written if names is None else names) if name in written}
    parameters = getattr(function, "__type_params__", ())
    holder = SimpleNamespace(__annotations__=chosen, __wrapped__=function, __type_params__=parameters)
    try:
        return get_type_hints(holder, include_extras=True)
    except (NameError, AttributeError) as error:
        raise DefinitionError(
            f"its types must be defined before it, at the top of a module: {error}"
        ) from error


def without_bound(bound: "partial[Any]") -> Callable[..., Any]:
    """The partial with its function's name and types. What it binds is no parameter, even by keyword."""
    function, arguments, keywords = bound.func, bound.args, bound.keywords
    while isinstance(function, partial):
        arguments, keywords = function.args + arguments, function.keywords | keywords
        function = function.func
    copy: Any = partial(function, *arguments, **keywords)
    try:
        parameters = inspect.signature(copy).parameters
    except ValueError:
        raise DefinitionError("the partial binds arguments that its function does not take") from None
    free = {name: each for name, each in parameters.items() if name not in keywords}
    copy.__signature__ = inspect.Signature(list(free.values()))
    copy.__annotations__ = hints_of(function, [*free, "return"])
    copy.__name__, copy.__doc__ = getattr(bound, "__name__", function.__name__), function.__doc__
    return copy  # type: ignore[no-any-return]


def failing_on(
    function: Callable[..., Any], kinds: tuple[type[Exception], ...], but: tuple[type[Exception], ...]
) -> Callable[..., Any]:
    """The function, raising Fail in place of those exceptions. It keeps them as its `fails_on`."""

    @contextmanager
    def as_fail() -> Iterator[None]:
        try:
            yield
        except kinds as error:
            if isinstance(error, (Fail, *but)):
                raise
            raise Fail(answer_to(error)[2]) from error

    async def awaiting(pending: Callable[[], Any]) -> Any:
        with as_fail():
            return await awaited(pending())

    async def coroutine(*args: Any, **kwargs: Any) -> Any:
        return await awaiting(partial(function, *args, **kwargs))

    def plain(*args: Any, **kwargs: Any) -> Any:
        with as_fail():
            value = function(*args, **kwargs)
        return awaiting(lambda: value) if inspect.isawaitable(value) else value

    wrapper: Any = wraps(function)(coroutine if inspect.iscoroutinefunction(function) else plain)
    wrapper.fails_on = kinds
    return wrapper  # type: ignore[no-any-return]


class Action(NamedTuple):
    """An invocation or a compensation."""

    function: Callable[..., Any]
    parameters: Parameters
    settings: JsonObject
    returns: Returns | None = None

    @property
    def reports_later(self) -> bool:
        return self.settings.get("mode") == "async"

    def begin(self, body: JsonObject, call: Call) -> Outputs | Awaitable[Outputs]:
        """Judged by the result, since a decorator can hide that a function has not run its body yet."""
        value = self.function(**self.parameters.arguments(body, call))
        return self._outputs_of(value) if inspect.isawaitable(value) else self.outputs(value)

    def outputs(self, value: Any) -> Outputs:
        if inspect.isgenerator(value) or inspect.isasyncgen(value):
            raise TypeError(
                "the function gave a generator, whose body has not run: it must return, not yield"
            )
        if self.reports_later and value is None:
            return None
        return self.returns.body(value) if self.returns else {}

    def report(self, outputs: Outputs, call: Call) -> JsonObject:
        """The body of the answer. It blocks if the outputs must go by webhook."""
        if not self.reports_later:
            return outputs or {}
        if outputs is not None:
            # No patience: the engine is waiting for this request, and repeats it if it fails.
            Webhook(call.webhook_url, patience=0).complete(outputs)
        return {}

    async def _outputs_of(self, pending: Awaitable[Any]) -> Outputs:
        return self.outputs(await awaited(pending))


async def awaited(value: Any) -> Any:
    while inspect.isawaitable(value):
        value = await value
    return value


async def awaited_on_other_loop(value: Any) -> Any:
    IS_ON_OTHER_LOOP.set(True)
    return await awaited(value)


def finished(value: Any) -> Any:
    """The value, once it is awaited on an event loop of its own if it must be."""
    if not inspect.isawaitable(value):
        return value
    return outside_any_loop(lambda: asyncio.run(awaited_on_other_loop(value)))


def outside_any_loop(function: Callable[[], T]) -> T:
    """A loop that runs in this thread, such as a test's around a Sandbox, is blocked until this returns."""
    if not _has_running_loop():
        return function()
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(copy_context().run, function).result()


def _has_running_loop() -> bool:
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return False
    return True
