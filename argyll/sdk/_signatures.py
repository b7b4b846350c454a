"""A function's parameters, read as inputs, and its return type, read as outputs."""

import inspect
from collections.abc import Callable, Mapping
from types import NoneType
from typing import Any, NamedTuple, get_type_hints

import msgspec
from msgspec import inspect as info

from argyll.model.values import JsonObject
from argyll.sdk._calls import Call
from argyll.sdk._errors import DefinitionError, Fail
from argyll.sdk._types import describe, from_json, json_type, to_json, without_none

_RECORDS = (info.TypedDictType, info.DataclassType, info.NamedTupleType, info.StructType)
_NO_DEFAULT = inspect.Parameter.empty


class Input(NamedTuple):
    annotation: Any
    type: str
    default: Any

    @property
    def is_required(self) -> bool:
        return self.default is _NO_DEFAULT


class Output(NamedTuple):
    type: str
    is_certain: bool = True


class Parameters:
    def __init__(self, function: Callable[..., Any]) -> None:
        self.inputs: dict[str, Input] = {}
        self.call_names: list[str] = []
        hints = _hints(function)
        for name, parameter in inspect.signature(function).parameters.items():
            if parameter.kind not in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY):
                raise DefinitionError(
                    f"the parameter {name!r} is {parameter.kind.description}, and inputs are passed by name"
                )
            if name not in hints:
                raise DefinitionError(f"the parameter {name!r} needs a type; Any takes every value")
            if without_none(hints[name]) is Call:
                self.call_names.append(name)
            else:
                kind = describe(hints[name], f"the type of {name!r}")
                self.inputs[name] = Input(hints[name], json_type(kind), parameter.default)

    def arguments(self, body: JsonObject, call: Call) -> dict[str, Any]:
        """Other keys are ignored: a Flow planned before a deploy still sends a parameter that has gone."""
        arguments: dict[str, Any] = dict.fromkeys(self.call_names, call)
        for name, each in self.inputs.items():
            if name in body:
                try:
                    arguments[name] = from_json(body[name], each.annotation)
                except msgspec.DecodeError as error:
                    raise Fail(f"input {name!r}: {error}") from None
            elif each.is_required:
                cause = ", and work in doubt has no outputs" if call.in_doubt else ""
                raise Fail(f"input {name!r} is missing{cause}")
            else:
                arguments[name] = each.default
        return arguments


class Returns:
    def __init__(self, function: Callable[..., Any], output: str | None, is_async: bool) -> None:
        hints = _hints(function)
        if "return" not in hints:
            raise DefinitionError("it needs a return type; None means no outputs")
        self._annotation = without_none(hints["return"]) if is_async else hints["return"]
        self._output = output
        self.outputs = self._read_outputs()

    def body(self, value: Any) -> JsonObject:
        """Checked here, where the error can name the Step at fault."""
        try:
            plain = to_json(value)
            from_json(plain, self._annotation)
        except (TypeError, ValueError, msgspec.DecodeError) as error:
            raise TypeError(f"the result doesn't fit the return type: {error}") from None
        if self._output is not None:
            return {self._output: plain}
        if isinstance(plain, list):  # a NamedTuple
            return dict(zip(self.outputs, plain, strict=False))
        return dict(plain or {})

    def _read_outputs(self) -> Mapping[str, Output]:
        if self._annotation is NoneType:
            if self._output is not None:
                raise DefinitionError(f"it returns None, so it has no value for the output {self._output!r}")
            return {}
        kind = describe(self._annotation, "the return type")
        if self._output is not None:
            return {self._output: Output(json_type(kind))}
        if not isinstance(kind, _RECORDS):
            raise DefinitionError(
                "its return type must name the outputs: use a TypedDict, a dataclass or a NamedTuple,"
                ' or name one value with output="..."'
            )
        may_omit = isinstance(kind, info.TypedDictType)
        return {
            field.encode_name: Output(json_type(field.type), field.required or not may_omit)
            for field in kind.fields
        }


def _hints(function: Callable[..., Any]) -> dict[str, Any]:
    if inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function):
        raise DefinitionError("it must return its result, not yield it")
    try:
        return get_type_hints(function, include_extras=True)
    except NameError as error:
        raise DefinitionError(
            f"its types must be defined before it, at the top of a module: {error}"
        ) from None
