"""Stand-ins for services, and the record of each call."""

import inspect
import logging
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Literal, NamedTuple, TypeAlias, TypeGuard
from urllib.parse import parse_qsl, urlsplit

from argyll.model.values.json import Json, JsonObject, loads
from argyll.sdk import Call, Fail
from argyll.sdk._calls import answer_to, problem
from argyll.sdk._types import to_json
from argyll.testing._loop import finished

_log = logging.getLogger("argyll.testing")


@dataclass(frozen=True)
class Request:
    """What would have been sent. A secret in it is the name of its variable."""

    method: str
    url: str
    headers: Mapping[str, str]
    body: bytes

    @property
    def json(self) -> Json:
        return loads(self.body.decode() or "null")

    @property
    def form(self) -> dict[str, str]:
        return dict(parse_qsl(self.body.decode(), keep_blank_values=True))

    @property
    def query(self) -> dict[str, str]:
        return dict(parse_qsl(urlsplit(self.url).query, keep_blank_values=True))


class Response(NamedTuple):
    """A stub's answer as HTTP gives it. Text and bytes are sent as they are, and another body as JSON."""

    status: int = 200
    body: Any = None
    headers: Mapping[str, str | int] = {}


@dataclass(frozen=True, kw_only=True)
class SentCall(Call):
    """One attempt, as `Sandbox.calls` lists it and a stub's parameter `call` gets it."""

    action: Literal["invoke", "compensate"]
    inputs: JsonObject
    request: Request = field(repr=False)


Reply: TypeAlias = Response | JsonObject | None
"""An answer in HTTP's terms, or outputs, or nothing."""


class Stub:
    """Gives its answers in turn, and then goes on giving the last."""

    def __init__(self, step_id: str, answers: Sequence[object]) -> None:
        self._step_id = step_id
        self._answers = [each if _is_function(each) else self._reply(each) for each in answers]

    def prepare(self, call: SentCall) -> Callable[[], Reply]:
        """The next answer, ready to be given. One whose parameters don't fit is not used up."""
        answer = self._answers[0]
        if callable(answer):
            answer = partial(answer, **self._arguments(answer, call))
        if len(self._answers) > 1:
            del self._answers[0]
        return partial(self._give, answer)

    def _give(self, answer: Callable[[], object] | Reply) -> Reply:
        if not callable(answer):
            return answer
        try:
            result = finished(answer())
        except AssertionError:  # the test's own, which a retry would hide
            raise
        except Exception as error:
            return raised_by(self._step_id, error)
        return self._reply(result)

    def _arguments(self, function: Callable[..., object], call: SentCall) -> dict[str, Any]:
        offered = {"call": call} | to_json(call.inputs)
        arguments: dict[str, Any] = {}
        for name, parameter in inspect.signature(function).parameters.items():
            if parameter.kind is parameter.VAR_KEYWORD:
                arguments |= {name: offered[name] for name in call.inputs}
            elif parameter.annotation in (Call, SentCall):
                arguments[name] = call
            elif name in offered:
                arguments[name] = offered[name]
            elif parameter.default is parameter.empty and parameter.kind is not parameter.VAR_POSITIONAL:
                raise TypeError(
                    f"the stub of {self._step_id} takes {name}, but can have only {', '.join(offered)}"
                )
        return arguments

    def _reply(self, answer: Any) -> Reply:
        if isinstance(error := answer() if isinstance(answer, type) else answer, Exception):
            return _response_to(error)
        if answer is None or isinstance(answer, Response):
            return answer
        if isinstance(outputs := to_json(answer._asdict() if hasattr(answer, "_asdict") else answer), dict):
            return outputs
        raise TypeError(
            f"the stub of {self._step_id} must give outputs by name or a Response, not {answer!r:.100}"
        )


def _is_function(answer: object) -> TypeGuard[Callable[..., object]]:
    return callable(answer) and not (isinstance(answer, type) and issubclass(answer, Exception))


def raised_by(step_id: str, error: Exception) -> Response:
    """The engine hears only the error's text, so the traceback is logged."""
    if not isinstance(error, Fail):
        _log.error("step %s raised an error", step_id, exc_info=error)
    return _response_to(error)


def _response_to(error: Any) -> Response:
    """What a Service answers when a Step raises it."""
    status, content_type, detail = answer_to(error)
    return Response(status, problem(status, detail), {"Content-Type": content_type})
