"""`@step`: a typed function as a Step, for a runner or a server."""

import functools
import inspect
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any, Generic, ParamSpec, TypeVar, Unpack, cast, overload

from argyll.model.values.json import JsonObject
from argyll.sdk import _once, _options
from argyll.sdk._actions import Action, Parameters, Returns, failing_on, without_bound
from argyll.sdk._definitions import check_compensator, check_ids, common_fields, naming
from argyll.sdk._errors import DefinitionError
from argyll.sdk._options import CompensatorOptions, FunctionOptions, StepOptions, given
from argyll.sdk._references import with_ids

P = ParamSpec("P")
R = TypeVar("R")
F = TypeVar("F", bound=Callable[..., Any])


class Step(Generic[P, R]):
    """What `@step` makes of a function. Calling it calls the function, and nothing else."""

    _NO_FAILURES: tuple[type[Exception], ...] = ()
    """Exceptions that `fail_on` never covers."""

    def __init__(self, function: Callable[P, R], options: StepOptions) -> None:
        with _naming("Step", function):
            self._function = function = _plain(function)
            functools.update_wrapper(self, function, updated=())
            options = with_ids(options)
            self._options = options
            _options.check(options, StepOptions)
            self.id = options.get("id", function.__name__)
            if self._connection is not None:
                check_ids(self._connection)
            if "memoize" in options and options.get("sensitive"):
                raise DefinitionError("it has a sensitive value, so Flows can't share its result by memoize=")
            self._returns = Returns(function, options.get("output"), options.get("mode") == "async")
            self._database = _once.database_of(options)
            self._actions = {"invoke": self._action(function, options, self._returns)}
            # `key_lifetime` says that the function also calls a provider, which no transaction undoes.
            self._set_errors_leave_doubt("key_lifetime" in options)
            self._work_config = _options.work_config(options)
            self._description()  # so that its mistakes are found where it is defined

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
            if handling := _options.handling(self._options):
                raise DefinitionError(f"{self.id} is {handling}, and {handling} work is never undone")
            if self._database and options.pop("when", None) == "succeeded":
                raise DefinitionError(
                    f"{self.id} has once=, so its receipt says whether to undo it, not when="
                )
            action = self._action(_plain(function), options)
            action.settings.update(given(when="attempted" if self._database else options.get("when")))
            inputs = self._actions["invoke"].parameters.slots()
            check_compensator(action.parameters.slots(), inputs, self._returns.outputs, options)
            self._work_config |= given(compensate=_options.retry_config(options) or None)
        self._actions["compensate"] = action
        self._set_errors_leave_doubt(True)  # its undo looks at the receipt, and so needs no person
        return function

    def _set_errors_leave_doubt(self, value: bool) -> None:
        if isinstance(invoke := self._actions["invoke"], _once.Once):
            invoke.errors_leave_doubt = value

    def _action(
        self, function: Callable[..., Any], options: FunctionOptions, returns: Returns | None = None
    ) -> Action:
        function, sessions = _once.without_sessions(function, self._database)
        action = Action(function, Parameters(function), _options.action(options), returns)
        if kinds := _options.exception_types(options):
            action = action._replace(function=failing_on(function, kinds, self._NO_FAILURES))
        if self._database:
            has_secret = any(each.is_secret for each in action.parameters.slots().values())
            is_sensitive = has_secret or bool(self._options.get("sensitive"))
            return _once.Once.of(action, self._database, sessions, is_sensitive)
        if action.reports_later and not action.parameters.call_names:
            raise DefinitionError(
                "it is async, so it needs a parameter of type Call, which has the webhook_url"
            )
        return action

    def _description(self) -> JsonObject:
        """Its definition, but for the type and how it is called."""
        options, undo = self._options, self._actions.get("compensate")
        # A predicate runs in the engine, and must see the same defaults as the function.
        inputs = self._actions["invoke"].parameters.slots(with_defaults="when" in options)
        compensated = undo.parameters.inputs if undo else {}
        fields = common_fields(self.id, inputs, self._returns.outputs, options, compensated)
        return fields | given(
            description=options.get("description", inspect.getdoc(self._function)),
            handling="compensated" if undo else None,
            work_config=fields.get("work_config", {}) | self._work_config or None,
        )

    def _definition(self, url: str) -> JsonObject:
        """Its actions are served below `url`."""
        if self._needs_runner:
            raise DefinitionError(f'Step {self.id}: served over HTTP, it needs mode="async" for heartbeat=')
        http = {name: {"endpoint": f"{url}/{name}", **each.settings} for name, each in self._actions.items()}
        return self._description() | {"type": "service", "http": http | given(connection=self._connection)}

    def _runner_definition(self) -> JsonObject:
        with naming(f"Step {self.id}"):
            if self._connection:
                raise DefinitionError("a runner is not called by HTTP, so it takes no connection=")
            if any(each.reports_later for each in self._actions.values()):
                raise DefinitionError(
                    'a runner has no webhook, so it takes no mode="async": let the function take as long as'
                    " it needs, or follow it with wait_for"
                )
        runner = {name: given(**each.settings | {"mode": None}) for name, each in self._actions.items()}
        return self._description() | {"type": "runner", "runner": runner}

    @property
    def _needs_runner(self) -> bool:
        return any("heartbeat" in each.settings and not each.reports_later for each in self._actions.values())

    @property
    def _connection(self) -> str | None:
        return cast(str | None, self._options.get("connection"))


@overload
def step(function: Callable[P, R], /, **options: Unpack[StepOptions]) -> Step[P, R]: ...
@overload
def step(**options: Unpack[StepOptions]) -> Callable[[Callable[P, R]], Step[P, R]]: ...
def step(function: Any = None, /, **options: Unpack[StepOptions]) -> Any:
    """Makes a function a Step: its parameters are the inputs, and its return type names the outputs."""
    if function is None:
        return lambda function: Step(function, options)
    return Step(function, options)


def _plain(function: Callable[P, R]) -> Callable[P, R]:
    return without_bound(function) if isinstance(function, functools.partial) else function


def _naming(role: str, function: Any) -> AbstractContextManager[None]:
    while isinstance(function, functools.partial):
        function = function.func
    if isinstance(function, Step):
        raise DefinitionError(f"a {role} must be a function, and {function.id} is a Step already")
    if not (inspect.isfunction(inner := inspect.unwrap(function)) or inspect.ismethod(inner)):
        raise DefinitionError(f"a {role} must be a function, not {function!r}; options go by name")
    return naming(f"{role} {function.__name__}")
