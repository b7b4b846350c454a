"""Starting and cancelling Flows, and callbacks. Each returns only once its change is committed."""

import os
import secrets
import uuid
from collections.abc import Callable
from contextlib import suppress

from argyll.calls.callbacks import Posted
from argyll.calls.redaction import Redactor
from argyll.core.flows import beginning, exclusive
from argyll.core.kinds import kind_of
from argyll.engine.catalog import CatalogService
from argyll.engine.plans import Plans
from argyll.engine.reading import unknown_flow
from argyll.engine.tracing import Tracing
from argyll.engine.transitions import NoSuchFlow, Transitions
from argyll.model.calls import Action, TraceContext
from argyll.model.catalog import Catalog
from argyll.model.effects import Effects
from argyll.model.errors import Conflict, Invalid, NotFound
from argyll.model.events import flow_key
from argyll.model.exclusive import OnConflict
from argyll.model.flows import FlowStatus, Head
from argyll.model.headers import secrets_in
from argyll.model.messages import Callback, Cancel, Message
from argyll.model.plans import FlowRequest
from argyll.model.traces import Trace
from argyll.store.interface import Store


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
            if existing := self._head(flow_id):
                break
            if ahead:
                raise Conflict(f"the exclusive key {ahead.key!r} is taken by flow {ahead.flow_id!r}")
            if status := self._create(flow_id, request, self._catalog.current(), trace):
                return status
        if not beginning.is_repeat(request, existing):
            raise Conflict(f"flow {flow_id!r} was started with other goals, values, space or exclusive keys")
        return None

    def callback(self, flow_id: str, step_id: str, token: str, action: Action, posted: Posted) -> None:
        """Raises Invalid for one that names nothing that awaits it, and Forbidden for a wrong signature."""
        if not (stored := self._store.load_flow(flow_key(flow_id))):
            raise Invalid(str(unknown_flow(flow_id)))
        # A service may echo its webhook URL and the Step's headers, which for a repeated undo are today's.
        steps = (self._plans.open(stored).graph.steps.get(step_id), self._catalog.cached().steps.get(step_id))
        headers = [header for step in steps if step for header in kind_of(step).headers(step)]
        result = posted.result(Redactor(secrets_in(headers, os.environ), posted.signature))
        message = Callback(
            step_id, token, action, result, posted.signature, posted.late, posted.retry, posted.attempt
        )
        try:
            self._apply(flow_id, message)
        except NotFound as error:
            raise Invalid(str(error)) from None

    def cancel(self, flow_id: str, reason: str | None, abandon: bool = False) -> None:
        self._apply(flow_id, Cancel(reason, abandon))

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

    def _head(self, flow_id: str) -> Head | None:
        stored = self._store.load_flow(flow_key(flow_id))
        return stored.head if stored else None
