"""A team's own Celery tasks as Steps."""

import functools
import inspect
import logging
from collections.abc import Callable, Mapping
from contextlib import nullcontext
from contextvars import ContextVar
from decimal import Decimal
from types import NoneType
from typing import Any, Unpack

from celery import Celery, Task, signals

from argyll.model.answers import Applied
from argyll.model.definitions.headers import is_secret_reference
from argyll.model.values.json import JsonObject, LongDecimal
from argyll.sdk._actions import Action, finished, hints_of
from argyll.sdk._calls import Call, Webhook, answer_to, call_in, under_trace
from argyll.sdk._client import Client
from argyll.sdk._definitions import naming
from argyll.sdk._errors import DefinitionError, EngineError, Fail, UnfitInput
from argyll.sdk._options import CompensatorOptions, StepOptions
from argyll.sdk._steps import Step

__all__ = ["TaskStep", "Tasks"]

_HTTP_OPTIONS = ("mode", "connection", "retry_on")
_CALL = "argyll_call"

_log = logging.getLogger("argyll.sdk")
_current: ContextVar[Call | None] = ContextVar(_CALL, default=None)
# Celery's signals are the whole process's, and so is this. By the Step's id and the task's name.
_actions: dict[tuple[str, str], Action] = {}


class TaskStep(Step[..., Any]):
    """What `Tasks.step` makes of a task."""

    def __init__(self, app: Celery, task: Any, options: StepOptions) -> None:
        self._app = app
        self._tasks = {"invoke": self._own(task, options)}
        returns = hints_of(task.run).get("return", Any if "output" in options else None)
        super().__init__(_as_function(self._tasks["invoke"], returns or NoneType), options)
        if returns is None:  # nothing says what its result is, so that is left out
            self._actions["invoke"] = self._actions["invoke"]._replace(returns=None)
        _actions[self.id, task.name] = self._actions["invoke"]

    def compensator(self, task: Any = None, /, **options: Unpack[CompensatorOptions]) -> Any:
        """Makes a task undo this Step. Its parameters name the inputs and outputs that it needs."""
        if task is None:
            return lambda task: self.compensator(task, **options)
        if (own := self._own(task, options)) is self._tasks["invoke"]:
            raise DefinitionError(f"the task {task.name} can't undo itself")
        super().compensator(_as_function(own, NoneType), **options)  # type: ignore[call-overload]
        self._tasks["compensate"] = own
        _actions[self.id, task.name] = self._actions["compensate"]
        return task

    def _own(self, task: Any, options: Mapping[str, Any]) -> Any:
        """The app's task itself, since what its decorator returned is a proxy."""
        if not isinstance(task, Task) or task.name not in self._app.tasks:
            raise DefinitionError(f"{task!r} is no task of this Celery app: put @app.task on the function")
        if wrong := [name for name in _HTTP_OPTIONS if name in options]:
            raise DefinitionError(
                f"task {task.name}: the option {wrong[0]} is for Steps that are called by HTTP"
            )
        return self._app.tasks[task.name]

    def _task_definition(self, broker: str) -> JsonObject:
        block: JsonObject = {"broker": broker}
        for action, task in self._tasks.items():
            route = self._app.amqp.router.route({"queue": getattr(task, "queue", None)}, task.name)
            block[action] = {
                "name": task.name,
                "queue": route["queue"].name,
                **self._actions[action].settings,
            }
        return self._description() | {"type": "task", "task": block}


class Tasks:
    """`broker` names an ARGYLL_SECRET_... variable of the engine's workers, which holds the broker's URL.

    Make it where the tasks are defined, so that the app's workers have it too.
    """

    def __init__(self, app: Celery, *, broker: str) -> None:
        self._app = app
        self._broker = f"${{{broker}}}"
        self._steps: dict[str, TaskStep] = {}
        if not is_secret_reference(self._broker):
            raise DefinitionError("broker must be the name of a variable, such as ARGYLL_SECRET_BROKER")
        signals.task_success.connect(_succeeded)
        signals.task_failure.connect(_failed)
        signals.task_unknown.connect(_unknown)

    def step(self, task: Any, /, *, undo: Any = None, **options: Unpack[StepOptions]) -> TaskStep:
        """Takes the options of `@step`. A parameter with no type takes every value."""
        step = TaskStep(self._app, task, options)
        if self._steps.setdefault(step.id, step) is not step:
            raise DefinitionError(f"two Steps have the id {step.id!r}; give one another with id=")
        if undo is not None:
            step.compensator(undo)
        return step

    def call(self) -> Call | None:
        """Inside a task, the call that it serves. None if anything but the engine has called it."""
        task = self._app.current_worker_task
        return _current.get() or (_call_of(task) if task else None)

    def definitions(self) -> list[JsonObject]:
        return [each._task_definition(self._broker) for each in self._steps.values()]

    def register(self, client: Client | None = None) -> Applied:
        """Creates or replaces the definitions, all or none."""
        with nullcontext(client) if client else Client() as engine:
            return engine.apply(steps=self.definitions())


def _as_function(task: Any, returns: Any) -> Callable[..., Any]:
    """A function such as `@step` takes, with a type for each parameter, which runs the task."""
    if not hasattr(task, "_argyll_run"):
        task._argyll_run, task.run = task.run, _with_arguments_converted(task, task.run)
        task.replace = _unless_a_step(task, task.replace)
        task.throws = (*task.throws, Fail)  # so that Celery logs no traceback for it

    def function(**arguments: Any) -> Any:
        token = _current.set(arguments.pop(_CALL))
        try:
            # Outside a worker, as in a Sandbox, the task's own __call__ has yet to prepare for it.
            return finished((task._argyll_run if _call_of(task) else task)(**arguments))
        finally:
            _current.reset(token)

    with naming(f"task {task.name}"):
        hints = hints_of(task._argyll_run)
    named = [
        each.replace(kind=each.KEYWORD_ONLY) if each.kind is each.POSITIONAL_OR_KEYWORD else each
        for each in inspect.signature(task._argyll_run).parameters.values()
        if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)
    ]
    signature = inspect.Signature([*named, inspect.Parameter(_CALL, inspect.Parameter.KEYWORD_ONLY)])
    function.__signature__ = signature  # type: ignore[attr-defined]
    function.__annotations__ = {each.name: hints.get(each.name, Any) for each in named}
    function.__annotations__ |= {_CALL: Call, "return": returns}
    function.__name__, function.__doc__ = task.name.rpartition(".")[2], task._argyll_run.__doc__
    return function


def _with_arguments_converted(task: Any, run: Callable[..., Any]) -> Callable[..., Any]:
    """The message keeps its plain JSON, which `self.retry()` sends again."""

    @functools.wraps(run)
    def converting(*args: Any, **kwargs: Any) -> Any:
        # A task that calls itself keeps its request, though the arguments are no longer the engine's.
        call = None if _current.get() else _call_of(task)
        if not call or not (action := _actions.get((call.step_id, task.name))):
            return run(*args, **kwargs)
        # `self.retry()` refuses a value that the task has no parameter for, such as one named in `after`.
        task.request.kwargs = {name: kwargs[name] for name in kwargs if name in action.parameters.inputs}
        with under_trace(task.request.headers):
            return action.function(**action.parameters.arguments(_as_sent(kwargs), call))

    return converting


def _unless_a_step(task: Any, replace: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """The other task would never report, so the engine would send this one again and again."""

    def replacing(sig: Any) -> Any:
        if _current.get() or _call_of(task):
            raise Fail(
                f"the task {task.name} is a Step, so it can't use replace(): make the other task a Step"
            )
        return replace(sig)

    return replacing


def _as_sent(value: Any) -> Any:
    """Celery has made a Decimal of each number that a float would round."""
    if isinstance(value, dict):
        return {key: _as_sent(each) for key, each in value.items()}
    if isinstance(value, list):
        return [_as_sent(each) for each in value]
    return LongDecimal(str(value)) if isinstance(value, Decimal) else value


def _call_of(task: Any) -> Call | None:
    return _call_among(task.request.headers)


def _call_among(headers: Mapping[str, Any] | None) -> Call | None:
    if not headers or "Argyll-Webhook-URL" not in headers:
        return None
    return call_in({name.lower(): value for name, value in headers.items()})


def _succeeded(sender: Any, result: Any, **_: Any) -> None:
    if not (call := _call_of(sender)):
        return
    action = _actions.get((call.step_id, sender.name))
    try:
        Webhook(call.webhook_url).complete(action.outputs(result) if action else _plain_outputs(result))
    except (TypeError, ValueError, EngineError) as error:
        _log.error("the result of %s was not taken in flow %r", sender.name, call.flow_id, exc_info=error)
        _failed(sender, error)


def _plain_outputs(result: Any) -> Mapping[str, Any] | None:
    """Of a task that no Step of this process names, as when its Step is defined in a file."""
    if inspect.isawaitable(result) or inspect.isgenerator(result) or inspect.isasyncgen(result):
        raise TypeError(f"the task gave a {type(result).__name__}, whose body has not run")
    return result if isinstance(result, Mapping) else None


def _failed(sender: Any, exception: BaseException, **_: Any) -> None:
    if not (call := _call_of(sender)):
        return
    reason = answer_to(exception)[2]
    # To fail it would say that no attempt did the work, though a worker with older code may have.
    may_be_done = isinstance(exception, UnfitInput) and call.attempt > 1
    if isinstance(exception, Fail) and not may_be_done:
        Webhook(call.webhook_url).fail(reason)
    else:
        Webhook(call.webhook_url).retry(reason, call.attempt)


def _unknown(message: Any, name: str, **_: Any) -> None:
    """It runs where the worker takes its messages, so it has no patience."""
    if call := _call_among(message.headers):
        Webhook(call.webhook_url, patience=0).retry(f"the Celery worker has no task {name}", call.attempt)
