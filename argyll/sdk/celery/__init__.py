"""A team's own Celery tasks as Steps: their definitions. `_worker.py` runs them."""

from collections.abc import Iterator, Mapping
from contextlib import nullcontext
from types import NoneType
from typing import Any, Unpack

from celery import Celery, Task
from celery.exceptions import TaskPredicate

from argyll.model.answers import Applied
from argyll.model.values.json import JsonObject
from argyll.sdk._calls import Call
from argyll.sdk._client import Client
from argyll.sdk._client.catalog import FeedChoice
from argyll.sdk._constructors import secret_reference
from argyll.sdk._definitions import naming
from argyll.sdk._errors import DefinitionError
from argyll.sdk._members import Bundle, Members
from argyll.sdk._options import CompensatorOptions, StepOptions, given
from argyll.sdk._steps import Step
from argyll.sdk.celery._worker import as_function, call_of, current, listen, step_actions, type_of

__all__ = ["TaskStep", "Tasks"]

_HTTP_OPTIONS = ("mode", "connection", "retry_on")
_HEARTBEAT_MS = 30_000


class TaskStep(Step[..., Any]):
    """What `Tasks.step` makes of a task."""

    _NO_FAILURES = (TaskPredicate,)  # Celery's Retry, Ignore and Reject

    def __init__(self, app: Celery, task: Any, options: StepOptions) -> None:
        if "once" in options:
            raise DefinitionError(
                f"{task.name}: once= is for a function made a Step by @step, not for a task"
            )
        self._app = app
        self._tasks = {"invoke": self._own(task, options)}
        returns = type_of(task, "return", Any if "output" in options else None)
        super().__init__(as_function(self._tasks["invoke"], returns or NoneType), options)
        if returns is None:  # nothing says what its result is, so that is left out
            self._actions["invoke"] = self._actions["invoke"]._replace(returns=None)
        step_actions[self.id, task.name] = self._actions["invoke"]

    def compensator(self, task: Any = None, /, **options: Unpack[CompensatorOptions]) -> Any:
        """Makes a task undo this Step. Its parameters name the inputs and outputs that it needs."""
        if task is None:
            return lambda task: self.compensator(task, **options)
        if (own := self._own(task, options)) is self._tasks["invoke"]:
            raise DefinitionError(f"the task {task.name} can't undo itself")
        super().compensator(as_function(own, NoneType), **options)  # type: ignore[call-overload]
        self._tasks["compensate"] = own
        step_actions[self.id, task.name] = self._actions["compensate"]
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
            with naming(f"task {task.name}"):
                block[action] = {
                    "name": task.name,
                    "heartbeat": _HEARTBEAT_MS,
                    **_route(self._app, task),
                    **self._actions[action].settings,
                }
        # For a worker that runs the task without having made it a Step.
        block["invoke"] |= given(output=self._options.get("output"))
        return self._description() | {"type": "task", "task": block}


class Tasks:
    """`broker` names an ARGYLL_SECRET_... variable of the engine's workers, which holds the broker's URL.

    Make it where the tasks are defined, so that the app's workers have it too.
    """

    def __init__(self, app: Celery, *definitions: JsonObject, broker: str, owner: str | None = None) -> None:
        self._app = app
        self._owner = owner
        self._broker = secret_reference(broker, "broker")
        self._members = Members("give one another with id=")
        self._steps = self._members.with_functions
        self._members.add(definitions)
        listen()

    def add(self, *definitions: JsonObject) -> None:
        """Definitions such as `sleep`, `feed` and `schedule` give, to register with the tasks."""
        self._members.add(definitions)

    def step(self, task: Any, /, *, undo: Any = None, **options: Unpack[StepOptions]) -> TaskStep:
        """Takes the options of `@step`. A parameter with no type takes every value."""
        self._members.add([step := TaskStep(self._app, task, options)])
        if undo is not None:
            step.compensator(undo)
        return step

    def call(self) -> Call | None:
        """Inside a task, the call that it serves. None if anything but the engine has called it."""
        task = self._app.current_worker_task
        return current.get() or (call_of(task) if task else None)

    def definitions(self) -> list[JsonObject]:
        steps: list[JsonObject] = self._bundle()["steps"]
        return steps

    def register(self, client: Client | None = None, *, feeds: FeedChoice | None = None) -> Applied:
        """Creates or replaces the definitions, all or none. `feeds` is as for a Service."""
        with nullcontext(client) if client else Client() as engine:
            return engine.apply(**self._bundle(), feed_values=feeds, owner=self._owner)

    def _bundle(self) -> Bundle:
        _check_settings(self._app.conf)
        return self._members.bundle(lambda step: step._task_definition(self._broker))


# Where the message goes


def _check_settings(conf: Any) -> None:
    """With either of these, the app's workers would never run the engine's messages."""
    if not {"json", "application/json"} & set(conf.accept_content):
        raise DefinitionError(
            'the engine sends JSON, which this Celery app does not accept: add "json" to its accept_content'
        )
    if (conf.broker_transport_options or {}).get("global_keyprefix"):
        raise DefinitionError(
            "the engine does not know this Celery app's global_keyprefix:"
            " give the app a Redis database of its own in place of that"
        )


class _UnknownArguments(Mapping[str, Any]):
    """What a router is shown. A definition has one route, whatever the inputs."""

    def __len__(self) -> int:
        return 1  # Celery would replace an empty one

    def __iter__(self) -> Iterator[str]:
        yield self[""]

    def __getitem__(self, name: str) -> Any:
        raise DefinitionError(
            "its router reads its arguments, but a Step has one route: give the task a queue="
        )


def _route(app: Celery, task: Any) -> JsonObject:
    """Decides as Celery's `apply_async` and `send_task_message` do."""
    own = given(**{name: getattr(task, name, None) for name in ("queue", "exchange", "routing_key")})
    router = app.amqp.router
    try:
        route = router.route(dict(own), task.name, _UnknownArguments(), _UnknownArguments(), task)
    except DefinitionError:
        if "queue" not in own:
            raise
        route = router.expand_destination(own)
    queue, exchange, key = route.get("queue"), route.get("exchange"), route.get("routing_key")
    if queue is None and exchange is None:
        queue = app.amqp.default_queue
    named = getattr(exchange, "name", exchange)
    # Only an exchange that the app declares says how it routes.
    declared = (
        each.exchange for each in app.amqp.queues.values() if each.exchange and each.exchange.name == named
    )
    kind = route.get("exchange_type") or (queue.exchange.type if queue and queue.exchange else "direct")
    if kind == "direct" and not (named and key):
        if queue is None:
            raise DefinitionError("its route has an exchange, so it needs a routing_key or a queue too")
        return {"queue": queue.name}
    if named is None:
        named = queue.exchange.name or app.conf.task_default_exchange
        key = key or queue.routing_key or app.conf.task_default_routing_key
    else:
        kind = getattr(next(declared, exchange), "type", kind)
    if kind not in ("direct", "topic"):
        raise DefinitionError(f"its exchange is of the type {kind}, and a Step needs a direct or a topic one")
    return {"exchange": {"name": named, "routing_key": key, "type": kind}}
