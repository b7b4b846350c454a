"""Use cases that change a Flow. Each returns only once its change is committed."""

import os
import secrets
import uuid

from msgspec.structs import replace

from argyll.calls.redaction import Redactor
from argyll.core import beginning, heirs
from argyll.core.advance import advance
from argyll.core.transition import Transition
from argyll.engine.catalog import CatalogService
from argyll.engine.plans import Plans
from argyll.engine.reading import unknown_flow
from argyll.engine.transitions import NoSuchFlow, Transitions
from argyll.model.calls import Failure, Success
from argyll.model.catalog import Catalog
from argyll.model.errors import Conflict, Invalid, NotFound
from argyll.model.events import flow_key
from argyll.model.flows import Head
from argyll.model.headers import secrets_in
from argyll.model.messages import Callback, Cancel
from argyll.model.plans import FlowRequest
from argyll.store import flows
from argyll.store.database import Database


class Flows:
    def __init__(
        self, database: Database, catalog: CatalogService, plans: Plans, transitions: Transitions
    ) -> None:
        self._database = database
        self._catalog = catalog
        self._plans = plans
        self._transitions = transitions

    def start(self, flow_id: str | None, request: FlowRequest) -> str:
        """Starts a Flow and returns its id. The same id with the same request again does nothing."""
        flow_id = flow_id or str(uuid.uuid4())
        # Hoping for a current catalog and a new id saves two queries. The commit checks both.
        try:
            if self._create(flow_id, request, self._catalog.cached()):
                return flow_id
        except (Invalid, NotFound):
            pass
        while (existing := self._head(flow_id)) is None:
            if self._create(flow_id, request, self._catalog.current()):
                return flow_id
        if existing.fingerprint != request.fingerprint:
            raise Conflict(f"flow {flow_id!r} was started with other goals, values or space")
        return flow_id

    def callback(self, flow_id: str, callback: Callback) -> None:
        """Raises Invalid for one that names nothing that awaits it, and Forbidden for a wrong signature."""
        try:
            self._transitions.decide(flow_key(flow_id), lambda t: advance(t, _without_secrets(t, callback)))
        except NoSuchFlow:
            raise Invalid(str(unknown_flow(flow_id))) from None

    def cancel(self, flow_id: str, reason: str | None) -> None:
        try:
            self._transitions.apply(flow_key(flow_id), Cancel(reason))
        except NoSuchFlow:
            raise unknown_flow(flow_id) from None

    def retry(self, flow_id: str, new_id: str | None) -> str:
        """Starts a Flow from where this one failed, and returns its id. Safe to repeat with a `new_id`."""
        heir_id = new_id or str(uuid.uuid4())

        def hand_down(transition: Transition) -> None:
            if existing := self._head(heir_id):
                if existing.retry_of != flow_id:
                    raise Conflict(f"flow {heir_id!r} exists, and is no retry of {flow_id!r}")
                return
            request = heirs.request_to_retry(transition.flow)
            plan = self._catalog.plan_to_start(self._catalog.current(), request)
            self._plans.store(plan)
            heir = beginning.root(heir_id, request, plan, secrets.token_hex(16), transition.now)
            heirs.bequeath(transition, heir)

        try:
            self._transitions.decide(flow_key(flow_id), hand_down)
        except NoSuchFlow:
            raise unknown_flow(flow_id) from None
        return heir_id

    def _create(self, flow_id: str, request: FlowRequest, catalog: Catalog) -> bool:
        plan = self._catalog.plan_to_start(catalog, request)
        self._plans.store(plan)
        new = beginning.root(flow_id, request, plan, secrets.token_hex(16), self._database.now())
        if not (created := self._transitions.create(new, catalog.revision)):
            self._plans.doubt(plan)
        return created

    def _head(self, flow_id: str) -> Head | None:
        stored = flows.load(self._database, flow_key(flow_id), whole=False)
        return stored.head if stored else None


def _without_secrets(t: Transition, callback: Callback) -> Callback:
    """A service may echo the Step's headers. A process that was not given their secrets cannot know them."""
    step, result = t.graph.steps.get(callback.step_id), callback.result
    try:
        redactor = Redactor(secrets_in(step.http.headers if step and step.http else (), os.environ))
    except Invalid:
        return callback
    if isinstance(result, Success):
        return replace(callback, result=Success(redactor.value(result.response)))
    return replace(callback, result=Failure(redactor.text(result.error)))
