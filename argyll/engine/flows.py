"""Starting and cancelling Flows, and callbacks. Each returns only once its change is committed."""

import os
import secrets
import uuid
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

from argyll.calls.callbacks import Posted
from argyll.calls.redaction import Redactor
from argyll.core.flows import beginning, exclusive
from argyll.core.kinds import kind_of
from argyll.core.state import masking
from argyll.core.state.flow import Flow
from argyll.engine.catalog import CatalogService
from argyll.engine.plans import Plans
from argyll.engine.reading import unknown_flow
from argyll.engine.tracing import Tracing
from argyll.engine.transitions import NoSuchFlow, Transitions
from argyll.model.calls.attempts import Action, SensitiveInCall, TraceContext
from argyll.model.calls.traces import Trace
from argyll.model.definitions.catalog import Catalog
from argyll.model.definitions.headers import secrets_in
from argyll.model.definitions.plans import FlowRequest
from argyll.model.errors import Conflict, Invalid, NotFound, Stale
from argyll.model.events import flow_key
from argyll.model.flows.effects import Effects
from argyll.model.flows.messages import Callback, Cancel, Message, Reveal
from argyll.model.flows.state import FlowStatus
from argyll.model.waiting.exclusive import OnConflict
from argyll.store.interface import Store

T = TypeVar("T")


def new_flow_id() -> str:
    return str(uuid.uuid4())


def random_seed(flow_id: str) -> str:
    return secrets.token_hex(16)


class Flows:
    """`seed` makes a new Flow's secret. Only a run that must repeat exactly gives a predictable one."""

    def __init__(
        self,
        store: Store,
        catalog: CatalogService,
        plans: Plans,
        transitions: Transitions,
        tracing: Tracing,
        seed: Callable[[str], str] = random_seed,
    ) -> None:
        self._store = store
        self._catalog = catalog
        self._plans = plans
        self._transitions = transitions
        self._tracing = tracing
        self._seed = seed

    def start(self, flow_id: str | None, request: FlowRequest, caller: TraceContext | None = None) -> str:
        """Starts a Flow and returns its id. The same id with the same request again does nothing."""
        flow_id = flow_id or new_flow_id()
        self.start_as(flow_id, request, caller)
        return flow_id

    def start_as(
        self, flow_id: str, request: FlowRequest, caller: TraceContext | None = None
    ) -> FlowStatus | None:
        """The status that the Flow has once it has begun, or None if this start is a repeat."""
        trace = self._tracing.begin(caller)
        # Assuming a current catalog and a new id saves two queries. The commit checks both.
        with suppress(Invalid, NotFound):
            if status := self._create(flow_id, request, self._catalog.cached(), trace):
                return status
        while True:
            # The queues are read first, so that a repeat which has only just been stored is not rejected.
            rejects = request.on_conflict is OnConflict.REJECT
            ahead = rejects and exclusive.ahead_of(flow_id, self._store.first_in_queues(request.exclusive))
            if (is_repeat := self._is_repeat(flow_id, request)) is not None:
                break
            if ahead:
                raise Conflict(f"the exclusive key {ahead.key!r} is taken by flow {ahead.flow_id!r}")
            if status := self._create(flow_id, request, self._catalog.current(), trace):
                return status
        if not is_repeat:
            raise Conflict(f"flow {flow_id!r} was started with other goals, values, space or exclusive keys")
        return None

    def callback(self, flow_id: str, step_id: str, token: str, action: Action, posted: Posted) -> None:
        """Raises Invalid for one that names nothing that awaits it, and Forbidden for a wrong signature."""
        if not (stored := self._store.load_flow(flow_key(flow_id))):
            raise Invalid(str(unknown_flow(flow_id)))
        graph = self._plans.open(stored).graph
        # A service may echo its webhook URL and the Step's headers, which for a repeated undo are today's.
        steps = (graph.steps.get(step_id), self._catalog.cached().steps.get(step_id))
        headers = [header for step in steps if step for header in kind_of(step).headers(step)]
        for connection_id in {step.connection for step in steps if step and step.connection}:
            headers += self._store.traffic.last_version(connection_id).headers
        sensitive = self._sensitive_in(flow_id, token) if posted.problem and graph.plan.is_sensitive else None
        result = posted.result(Redactor(secrets_in(headers, os.environ), posted.signature, sensitive))
        message = Callback(
            step_id, token, action, result, posted.signature, posted.late, posted.retry, posted.attempt
        )
        try:
            self._apply(flow_id, message)
        except NotFound as error:
            raise Invalid(str(error)) from None

    def cancel(self, flow_id: str, reason: str | None, abandon: bool = False) -> None:
        self._apply(flow_id, Cancel(reason, abandon))

    def record_reveal(self, flow_id: str) -> None:
        self._apply(flow_id, Reveal())

    def _apply(self, flow_id: str, message: Message) -> Effects:
        try:
            return self._transitions.apply(flow_key(flow_id), message)
        except NoSuchFlow:
            raise unknown_flow(flow_id) from None

    def _create(
        self, flow_id: str, request: FlowRequest, catalog: Catalog, trace: Trace | None
    ) -> FlowStatus | None:
        plan = self._plans.to_start(request, catalog)
        new = beginning.root(flow_id, request, plan, self._seed(flow_id), self._store.now())
        new.head.trace = trace
        if self._transitions.create(new, catalog.revision):
            return new.head.status
        self._plans.forget(plan)
        return None

    def _is_repeat(self, flow_id: str, request: FlowRequest) -> bool | None:
        """None if there is no such Flow."""
        return self._read(flow_id, lambda flow: beginning.is_repeat(request, flow))

    def _sensitive_in(self, flow_id: str, token: str) -> SensitiveInCall | None:
        def find(flow: Flow) -> SensitiveInCall | None:
            return masking.in_call(flow, item) if (item := flow.find_item(token)) else None

        return self._read(flow_id, find)

    def _read(self, flow_id: str, read: Callable[[Flow], T]) -> T | None:
        """Loads the Flow whole only if it changes while its records are being read."""
        try:
            stored = self._store.load_flow(flow_key(flow_id))
            return read(self._plans.open(stored)) if stored else None
        except Stale:
            stored = self._store.load_flow(flow_key(flow_id), whole=True)
            return read(self._plans.open(stored)) if stored else None
