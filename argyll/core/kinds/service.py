"""Service Steps, whose attempts are HTTP calls."""

from collections.abc import Callable

from argyll.core.items import doubt, meta, parallelism, rollback, settling, spans
from argyll.core.kinds.kind import StepKind
from argyll.core.state.flow import Flow
from argyll.core.state.transition import Transition
from argyll.model.calls import Action, Call, Failure
from argyll.model.effects import Attempt
from argyll.model.flows import UNDER_WAY, Item, UndoOf
from argyll.model.health import Probe
from argyll.model.messages import Abandon
from argyll.model.plans import FlowRequest, Plan
from argyll.model.steps import Http, HttpAction, Mode, Role, Step
from argyll.model.templates import placeholders
from argyll.model.values import JsonObject, loads
from argyll.model.views import Wait, WaitKind

# A worker times its own sync call. The due row comes this much later, and only catches dead workers.
_GRACE = 2000


class ServiceKind(StepKind):
    makes_calls = True

    def begin(self, t: Transition, item: Item) -> None:
        parallelism.begin_attempt(t, item)
        item.claim = t.claim
        parallelism.set_due(t, item, t.now + self.lease(t, item))
        t.effects.attempts.append(self.attempt(t, item))

    def cap(self, step: Step) -> int | None:
        return step.work.max_concurrency

    def attempt(self, t: Transition, item: Item) -> Attempt:
        assert item.claim
        claimed_at = self._claimed_at(t, item)
        return Attempt(_call(t, item), item.retries + 1, item.claim, claimed_at, _timeout(t, item))

    def lease(self, t: Transition, item: Item) -> int:
        return _timeout(t, item) + _grace(t.flow, item)

    def overdue(self, t: Transition, item: Item) -> Failure:
        return Failure(
            f"no {_awaited(t.flow, item)} within {_timeout(t, item)} ms", unanswered=True, in_doubt=True
        )

    def takes_callback(self, step: Step, action: Action) -> bool:
        http = _http(step).invoke if action is Action.INVOKE else _http(step).compensate
        return http is not None and http.mode is Mode.ASYNC

    def headers(self, step: Step) -> tuple[tuple[str, str], ...]:
        return _http(step).headers

    def waiting_for(self, flow: Flow, item: Item) -> Wait | None:
        if item.status not in UNDER_WAY:
            return None
        awaited = _awaited(flow, item)
        return Wait(awaited, f"the service's {awaited}", until=(item.due_at or 0) - _grace(flow, item))

    def abandon(self, t: Transition, item: Item, abandon: Abandon) -> None:
        if item.status not in UNDER_WAY or _awaited(t.flow, item) is not WaitKind.CALLBACK:
            return
        if item.action is Action.COMPENSATE and self._claimed_at(t, item) > abandon.at:
            return  # abandoning has itself set it off
        failure = Failure("abandoned before its callback came", unanswered=True, in_doubt=True)
        doubt.note(item, failure)
        if item.action is Action.INVOKE:
            settling.fail(t, item, failure.error, unanswered=True)
        else:
            rollback.finish(t, item, failure.error)

    def outputs_needed_to_undo(self, step: Step) -> list[str]:
        undo = _http(step).compensate
        assert undo
        sent = {each.invocation_name for each in step.inputs if each.compensated or undo.envelope}
        return [name for name in placeholders(undo.endpoint) if name not in sent]

    def probe(self, step: Step) -> Probe | None:
        http = _http(step)
        return Probe(http.health, http.headers) if http.health else None

    def health_rests_on(self, step: Step, plan: Callable[[FlowRequest], Plan]) -> list[Step]:
        return [step]

    def _claimed_at(self, t: Transition, item: Item) -> int:
        assert item.due_at
        return item.due_at - self.lease(t, item)


def _http(step: Step) -> Http:
    assert step.http
    return step.http


def _action(flow: Flow, item: Item) -> HttpAction:
    http = _http(flow.definition(item))
    action = http.invoke if item.action is Action.INVOKE else http.compensate
    assert action
    return action


def _awaited(flow: Flow, item: Item) -> WaitKind:
    return WaitKind.CALLBACK if _action(flow, item).mode is Mode.ASYNC else WaitKind.RESPONSE


def _grace(flow: Flow, item: Item) -> int:
    return 0 if _action(flow, item).mode is Mode.ASYNC else _GRACE


def _timeout(t: Transition, item: Item) -> int:
    invocation = _http(t.flow.definition(item)).invoke
    return _action(t.flow, item).timeout or invocation.timeout or t.world.policy.step_timeout


def _call(t: Transition, item: Item) -> Call:
    step, http = t.flow.definition(item), _action(t.flow, item)
    signed = meta.signature(t.flow, item.token) if t.world.policy.sign_callbacks else None
    undo_of = item.undo_of if item.action is Action.COMPENSATE else None
    body = values = meta.inputs_with_meta(t, item, signed)
    if undo_of:
        sent = _renamed(body, t.graph.steps[item.step], step) if item.undo_definition else body
        body, values = _compensation(step, http, sent, {} if undo_of is UndoOf.DOUBT else item.outputs or {})
    return Call(
        flow_id=t.head.id,
        step_id=step.id,
        token=item.token,
        action=item.action,
        http=http,
        headers=_http(step).headers,
        body=body,
        placeholders=values,
        webhook_url=meta.webhook_url(t, item, item.action, signed) if http.mode is Mode.ASYNC else None,
        signature=signed,
        trace=spans.context_of(t, item),
        outcome_unknown=undo_of is UndoOf.DOUBT,
        late=undo_of is UndoOf.LATE_SUCCESS,
    )


def _renamed(sent: JsonObject, planned: Step, later: Step) -> JsonObject:
    """The inputs under the invocation names of a later definition, and with its constants."""
    by_name = {
        each.name: sent[each.invocation_name] for each in planned.inputs if each.invocation_name in sent
    }
    by_name |= {
        each.name: loads(each.literal)
        for each in later.having(Role.CONST)
        if each.literal and each.name not in by_name
    }
    return {each.invocation_name: by_name[each.name] for each in later.inputs if each.name in by_name}


def _compensation(
    step: Step, http: HttpAction, sent: JsonObject, outputs: JsonObject
) -> tuple[JsonObject, JsonObject]:
    """The body, and the values for placeholders."""
    produced = {each.invocation_name: outputs[each.name] for each in step.outputs if each.name in outputs}
    if http.envelope:
        return {"input": sent, "output": produced}, sent | produced
    body = {}
    for attribute in step.attributes:
        source = produced if attribute.role is Role.OUTPUT else sent
        if attribute.compensated and attribute.invocation_name in source:
            body[attribute.invocation_name] = source[attribute.invocation_name]
    return body, body
