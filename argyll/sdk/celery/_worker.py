"""What happens in the app's workers: running a task for the engine, beating for it, and reporting its end.

A message that has the engine's headers serves a call. Celery's signals report how it ends, for any task of
the worker. A task that is a Step of this process also has its arguments and its result converted.
Whatever else calls a task sees no change.
"""

import functools
import inspect
import logging
import math
import sys
from collections.abc import Callable, Mapping
from contextlib import suppress
from contextvars import ContextVar
from datetime import UTC, datetime, timedelta
from typing import Any
from uuid import uuid4

from celery import current_task, signals
from celery.exceptions import Ignore, Retry
from celery.utils.time import maybe_iso8601, maybe_make_aware

from argyll.sdk._actions import Action, finished, hints_of
from argyll.sdk._calls import Call, Webhook, call_in, report_of, under_trace
from argyll.sdk._converters import converter
from argyll.sdk._definitions import naming
from argyll.sdk._errors import DefinitionError, EngineError, Fail
from argyll.sdk._heartbeats import PostedHeartbeat
from argyll.sdk._types import decimals_as_numbers, to_json

_CALL = "argyll_call"
_MOST_RETRIES_AT_ONCE = 1000

_log = logging.getLogger("argyll.sdk")
current: ContextVar[Call | None] = ContextVar(_CALL, default=None)
# Celery's signals are the whole process's, and so is this. By the Step's id and the task's name.
step_actions: dict[tuple[str, str], Action] = {}


def listen() -> None:
    logging.getLogger("celery.app.trace").addFilter(_mask_result)
    signals.task_prerun.connect(_starting)
    signals.task_success.connect(_succeeded)
    signals.task_failure.connect(_failed)
    signals.task_postrun.connect(_ended)
    signals.task_unknown.connect(_unknown)


# Running the task


def as_function(task: Any, returns: Any) -> Callable[..., Any]:
    """A function such as `@step` takes, with a type for each parameter, which runs the task."""
    _adapt(task)
    if not hasattr(task, "_argyll_run"):
        task._argyll_run, task.run = task.run, _with_arguments_converted(task, task.run)

    def function(*beyond: Any, **arguments: Any) -> Any:
        token = current.set(call := arguments.pop(_CALL))
        try:
            if call_of(task):
                return finished(task._argyll_run(*beyond, **arguments))
            return _run_without_worker(task, call, arguments)
        finally:
            current.reset(token)

    named = [
        each.replace(kind=each.KEYWORD_ONLY) if each.kind is each.POSITIONAL_OR_KEYWORD else each
        for each in inspect.signature(task._argyll_run).parameters.values()
        if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)
    ]
    signature = inspect.Signature([*named, inspect.Parameter(_CALL, inspect.Parameter.KEYWORD_ONLY)])
    function.__signature__ = signature  # type: ignore[attr-defined]
    function.__annotations__ = {each.name: type_of(task, each.name, Any) for each in named}
    function.__annotations__ |= {_CALL: Call, "return": returns}
    function.__name__, function.__doc__ = task.name.rpartition(".")[2], task._argyll_run.__doc__
    return function


def type_of(task: Any, name: str, otherwise: Any) -> Any:
    """Celery evaluates no types, so they may be or hold names that only a type checker imports."""
    hint = otherwise
    try:
        with naming(f"task {task.name}"):
            hint = hints_of(task.run, [name]).get(name, otherwise)
        converter(hint, name)
    except DefinitionError as mistake:
        if _is_undefined_name(mistake):
            return otherwise
        if hint is otherwise:
            raise
    return hint


def _is_undefined_name(error: BaseException | None) -> bool:
    return error is not None and (
        isinstance(error, NameError | AttributeError) or _is_undefined_name(error.__context__)
    )


def _run_without_worker(task: Any, call: Call, kwargs: dict[str, Any]) -> Any:
    """As in a Sandbox. Celery's own retries follow at once, as they do in its eager mode."""
    id, args = str(uuid4()), ()
    for retries in range(_MOST_RETRIES_AT_ONCE):
        request = {"id": id, "args": args, "kwargs": kwargs, "retries": retries, _CALL: call}
        task.push_request(called_directly=False, is_eager=True, **request)
        try:
            result = finished(task(*args, **kwargs))
        except Retry as retry:
            result = retry
        finally:
            task.pop_request()
        if not (isinstance(result, Retry) and result.sig):
            return result
        args, kwargs = result.sig.args, result.sig.kwargs
    raise Fail(f"the task {task.name} has retried itself {_MOST_RETRIES_AT_ONCE} times in a Sandbox")


def _starting(sender: Any, kwargs: dict[str, Any], **_: Any) -> None:
    """Leaves out the inputs that the task has no parameter for, such as those named in `after`."""
    if not (call := call_of(sender)):
        return
    _adapt(sender)
    _keep_beating(sender, call)
    parameters = inspect.signature(sender.run).parameters
    takes_any = any(each.kind is each.VAR_KEYWORD for each in parameters.values())
    # A Step names all its task's inputs, but the task may give its own retry more.
    if takes_any and (sender.request.retries or (call.step_id, sender.name) not in step_actions):
        return
    for name in kwargs.keys() - parameters.keys():
        del kwargs[name]  # Celery calls the task with this very dict


def _keep_beating(task: Any, call: Call) -> None:
    if "Argyll-Heartbeat" in task.request.headers and isinstance(call._heartbeat, PostedHeartbeat):
        call._heartbeat.keep_beating()


def _ended(sender: Any, **_: Any) -> None:
    if call := call_of(sender):
        call._heartbeat.flush()


def _adapt(task: Any) -> None:
    if not hasattr(task, "_argyll_adapted"):
        task._argyll_adapted = True
        task.retry = _within_the_attempt(task, task.retry)
        task.replace = _unless_a_step(task, task.replace)
        task.throws = (*task.throws, Fail)  # so that Celery logs no traceback for it


def _with_arguments_converted(task: Any, run: Callable[..., Any]) -> Callable[..., Any]:
    """The message keeps its plain JSON, which `self.retry()` sends again."""

    @functools.wraps(run)
    def converting(*args: Any, **kwargs: Any) -> Any:
        # A task that calls itself keeps its request, though the arguments are no longer the engine's.
        call = None if current.get() else call_of(task)
        if not call or not (action := step_actions.get((call.step_id, task.name))):
            return run(*args, **kwargs)
        by_place = dict(zip(_positional(task), args, strict=False))  # only a retry has any
        arguments = kwargs | action.parameters.arguments(decimals_as_numbers(by_place | kwargs), call)
        first = [arguments.pop(name) for name in by_place]
        with under_trace(task.request.headers):
            return action.function(*first, *args[len(first) :], **arguments)

    return converting


def _positional(task: Any) -> list[str]:
    parameters = inspect.signature(task.run).parameters.values()
    return [each.name for each in parameters if each.kind is each.POSITIONAL_OR_KEYWORD]


# Celery's own retries


def _within_the_attempt(task: Any, retry: Callable[..., Any]) -> Callable[..., Any]:
    """Stands in for `task.retry`, which `autoretry_for` calls too."""

    def retrying(*positional: Any, **named: Any) -> Any:
        request = task.request
        if not (call := call_of(task) or getattr(request, _CALL, None)):
            return retry(*positional, **named)
        options = (
            dict(
                zip(
                    ("args", "kwargs", "exc", "throw", "eta", "countdown", "max_retries"),
                    positional,
                    strict=False,
                )
            )
            | named
        )
        action = step_actions.get((call.step_id, task.name))
        final: tuple[type[Exception], ...] = (Fail, *getattr(action and action.function, "fails_on", ()))
        if isinstance(cause := options.get("exc") or sys.exception(), final):
            raise cause
        options |= _next_arguments(task, call, options.get("args"), options.get("kwargs"))
        if not request.is_eager:
            # An engine that does not send this header would take the request for the task's result.
            if "Argyll-Timeout" in request.headers:
                expires = _keep_alive(task, call, options.get("eta"), options.get("countdown"))
                options.setdefault("expires", expires)
            options |= {"argsrepr": "(...)", "kwargsrepr": "{...}"}  # which Celery logs
            options["headers"] = request.as_execution_options()["headers"] | (options.get("headers") or {})
        try:
            return retry(**options)
        except task.MaxRetriesExceededError as error:
            error.args = (f"the task {task.name} has used up its own retries",)  # Celery's has the arguments
            if not request.is_eager:
                _keep_beating(task, call)  # the task may catch this, and go on
            raise

    return retrying


def _next_arguments(task: Any, call: Call, args: Any, kwargs: Any) -> dict[str, Any]:
    """The task may expect callers to pass by place what the engine has passed by name."""
    request, names = task.request, _positional(task)
    had = dict(zip(names, request.args or (), strict=False)) | request.kwargs
    parameters = inspect.signature(task.run).parameters.values()
    required = {each.name for each in parameters if each.default is each.empty}
    kept = had if kwargs is None else {name: had[name] for name in required & had.keys()}
    changed = dict(zip(names, args or (), strict=False)) | dict(kwargs or {})
    if not request.is_eager and (action := step_actions.get((call.step_id, task.name))):
        changed = {name: _to_send(action, name, value, had) for name, value in changed.items()}
    arguments = kept | changed
    beyond = list((request.args or ()) if args is None else args)[len(names) :]
    return {"args": [*map(arguments.pop, names), *beyond] if beyond else [], "kwargs": arguments}


def _to_send(action: Action, name: str, value: Any, had: Mapping[str, Any]) -> Any:
    """The task was given its declared types, which a message may not be able to hold."""
    if not (declared := action.parameters.inputs.get(name)):
        return value
    with suppress(KeyError, ValueError):
        if (before := declared.converter.read(decimals_as_numbers(had[name]))) == value and type(
            before
        ) is type(value):
            return had[name]
    return value if action.function.__annotations__[name] is Any else to_json(value)


def _keep_alive(task: Any, call: Call, eta: Any, countdown: float | None) -> datetime:
    """Returns when the retry must expire. If this raises, no retry is sent, and the engine retries."""
    now = datetime.now(UTC)
    if eta and not countdown:
        countdown = (maybe_make_aware(maybe_iso8601(eta)) - now).total_seconds()
    # Never 0, since `within` also tells the engine that the task is back in its broker, and will not beat.
    within = max(1, math.ceil(1000 * (task.default_retry_delay if countdown is None else countdown)))
    call._heartbeat.flush()  # a later beat would take back the time that is asked for here
    # Not `stop`, which can also mean that the Flow has failed. The retry may then still finish its work.
    if Webhook(call.webhook_url)._beat(None, call.attempt, within / 1000).get("ended"):
        raise Ignore
    timeout = int(task.request.headers["Argyll-Timeout"])
    return now + timedelta(milliseconds=within + timeout)


def _unless_a_step(task: Any, replace: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """The other task would never report, so the engine would send this one again and again."""

    def replacing(sig: Any) -> Any:
        if current.get() or call_of(task):
            raise Fail(
                f"the task {task.name} is a Step, so it can't use replace(): make the other task a Step"
            )
        return replace(sig)

    return replacing


# Reporting


def call_of(task: Any) -> Call | None:
    """One for each message, since it has the heartbeat."""
    request = task.request
    if request.headers and not hasattr(request, "_argyll_served"):
        request._argyll_served = _call_among(request.headers)
    return getattr(request, "_argyll_served", None)


def _call_among(headers: Mapping[str, Any] | None) -> Call | None:
    if not headers or "Argyll-Webhook-URL" not in headers:
        return None
    return call_in({name.lower(): value for name, value in headers.items()})


def _succeeded(sender: Any, result: Any, **_: Any) -> None:
    if not (call := call_of(sender)):
        return
    action = step_actions.get((call.step_id, sender.name))
    try:
        Webhook(call.webhook_url).complete(
            action.outputs(result) if action else _plain_outputs(sender, result)
        )
    except (TypeError, ValueError, EngineError) as error:
        _log.error("the result of %s was not taken in flow %r", sender.name, call.flow_id, exc_info=error)
        _failed(sender, error)


def _plain_outputs(task: Any, result: Any) -> Any:
    """Of a task that no Step of this process names, as when its Step is defined in a file."""
    if inspect.isawaitable(result) or inspect.isgenerator(result) or inspect.isasyncgen(result):
        raise TypeError(f"the task gave a {type(result).__name__}, whose body has not run")
    if output := task.request.headers.get("Argyll-Output"):
        return {output: result}
    is_record = any(hasattr(result, each) for each in ("_asdict", "__dataclass_fields__", "model_dump"))
    return result if is_record or isinstance(result, Mapping) else None


def _mask_result(record: logging.LogRecord) -> bool:
    """Celery logs each task's result, and only the engine knows which outputs are sensitive."""
    logged = record.args
    if isinstance(logged, dict) and "return_value" in logged and current_task and call_of(current_task):
        logged["return_value"] = "..."
    return True


def _failed(sender: Any, exception: BaseException, **_: Any) -> None:
    if not (call := call_of(sender)):
        return
    call._heartbeat.flush()
    outcome, reason = report_of(exception, call)
    if outcome == "fail":
        Webhook(call.webhook_url).fail(reason)
    else:
        Webhook(call.webhook_url).retry(reason, call.attempt)


def _unknown(message: Any, name: str, **_: Any) -> None:
    """It runs where the worker takes its messages, so it has no patience."""
    if call := _call_among(message.headers):
        Webhook(call.webhook_url, patience=0).retry(f"the Celery worker has no task {name}", call.attempt)
