"""What is sent to a service for a Work Item."""

from argyll.core.state import Flow
from argyll.core.transition import Transition
from argyll.model.calls import Action, Call
from argyll.model.effects import Attempt
from argyll.model.flows import BEING_UNDONE, Item
from argyll.model.steps import HttpAction, MetaKey, Mode, Role, Step
from argyll.model.values import JsonObject

# A worker times its own sync call. The due row comes this much later, and only catches dead workers.
_GRACE = 2000


def action_of(item: Item) -> Action:
    return Action.COMPENSATE if item.status in BEING_UNDONE else Action.INVOKE


def http_action(step: Step, action: Action) -> HttpAction | None:
    if not step.http:
        return None
    return step.http.invoke if action is Action.INVOKE else step.http.compensate


def is_async(step: Step, action: Action) -> bool:
    http = http_action(step, action)
    return http is not None and http.mode is Mode.ASYNC


def timeout(t: Transition, item: Item) -> int:
    step = t.graph.steps[item.step]
    own, invocation = http_action(step, action_of(item)), http_action(step, Action.INVOKE)
    return (own and own.timeout) or (invocation and invocation.timeout) or t.world.policy.step_timeout


def grace(step: Step, item: Item) -> int:
    return 0 if is_async(step, action_of(item)) else _GRACE


def lease(t: Transition, item: Item) -> int:
    """How long after its claim an attempt is given up for lost."""
    return timeout(t, item) + grace(t.graph.steps[item.step], item)


def signature(flow: Flow, token: str) -> str:
    """Made from the Flow's own secret, so it outlives any change of API tokens."""
    return flow.secret(f"callback/{token}")


def attempt(t: Transition, item: Item) -> Attempt:
    """The call for an item that is under way."""
    step, action = t.graph.steps[item.step], action_of(item)
    http = http_action(step, action)
    assert step.http and http and item.claim and item.due_at
    signed = signature(t.flow, item.token) if t.world.policy.sign_callbacks else None
    body = placeholders = inputs_with_meta(t, item, signed)
    if action is Action.COMPENSATE:
        body, placeholders = _compensation(step, http, body, item.outputs or {})
    webhook_url = _webhook_url(t, item, action, signed) if http.mode is Mode.ASYNC else None
    call = Call(
        t.head.id,
        step.id,
        item.token,
        action,
        http,
        step.http.headers,
        body,
        placeholders,
        webhook_url,
        signed,
    )
    return Attempt(call, item.retries + 1, item.claim, item.due_at - lease(t, item), timeout(t, item))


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


def inputs_with_meta(t: Transition, item: Item, signed: str | None = None) -> JsonObject:
    inputs, meta = t.flow.item_inputs(item), t.graph.steps[item.step].meta
    if not meta:
        return inputs
    known: dict[MetaKey | None, str] = {
        MetaKey.FLOW_ID: t.head.id,
        MetaKey.STEP_ID: item.step,
        MetaKey.RECEIPT_TOKEN: item.token,
        MetaKey.WEBHOOK_URL: _webhook_url(t, item, Action.INVOKE, signed),
    }
    if parent := t.head.parent:
        known[MetaKey.PARENT_FLOW_ID] = parent.flow_id
        known[MetaKey.PARENT_STEP_ID] = parent.step_id
        known[MetaKey.PARENT_WORK_ITEM_TOKEN] = parent.token
    return inputs | {each.invocation_name: known[each.meta_key] for each in meta if each.meta_key in known}


def _webhook_url(t: Transition, item: Item, action: Action, signed: str | None) -> str:
    # Ids and tokens hold only characters that a path takes as they are.
    url = f"{t.world.policy.webhook_base_url}/callbacks/{t.head.id}/{item.step}/{item.token}/{action}"
    return f"{url}?signature={signed}" if signed else url
