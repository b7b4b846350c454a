"""What the engine tells a Work Item about itself: its meta inputs, and where it can call back."""

from urllib.parse import urlencode

from argyll.core.state.flow import Flow
from argyll.core.state.transition import Transition
from argyll.model.calls.attempts import Action
from argyll.model.definitions.steps import MetaKey
from argyll.model.flows.state import Item, UndoOf
from argyll.model.values.json import JsonObject


def signature(flow: Flow, token: str) -> str:
    """Made from the Flow's own secret, so it outlives any change of API tokens."""
    return flow.secret(f"callback/{token}")


def webhook_url(t: Transition, item: Item, action: Action, signed: str | None) -> str:
    # Ids and tokens hold only characters that a path takes as they are.
    url = f"{t.world.policy.webhook_base_url}/callbacks/{t.head.id}/{item.step}/{item.token}/{action}"
    query = {"late": "true"} if action is Action.COMPENSATE and item.undo_of is UndoOf.LATE_SUCCESS else {}
    if signed:
        query["signature"] = signed
    return f"{url}?{urlencode(query)}" if query else url


def inputs_with_meta(t: Transition, item: Item, signed: str | None = None) -> JsonObject:
    inputs = t.flow.item_inputs(item) if item.action is Action.INVOKE else t.flow.inputs_of_work(item)
    if not t.graph.steps[item.step].meta:
        return inputs
    return inputs | meta_inputs(t.flow, item, webhook_url(t, item, Action.INVOKE, signed))


def meta_inputs(flow: Flow, item: Item, url: str | None = None) -> JsonObject:
    known: dict[MetaKey | None, str | None] = {
        MetaKey.FLOW_ID: flow.head.id,
        MetaKey.STEP_ID: item.step,
        MetaKey.RECEIPT_TOKEN: item.token,
        MetaKey.WEBHOOK_URL: url,
    }
    if parent := flow.head.parent:
        known[MetaKey.PARENT_FLOW_ID] = parent.flow_id
        known[MetaKey.PARENT_STEP_ID] = parent.step_id
        known[MetaKey.PARENT_WORK_ITEM_TOKEN] = parent.token
    meta = flow.graph.steps[item.step].meta
    return {each.invocation_name: value for each in meta if (value := known.get(each.meta_key))}
