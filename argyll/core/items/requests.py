"""What a Work Item's call carries: its values, where to call back, and what a `request` script gives."""

from urllib.parse import urlencode

from argyll.core.state.flow import Flow
from argyll.core.state.transition import Transition
from argyll.model.calls.attempts import Action, Shaped
from argyll.model.calls.shaping import read_request
from argyll.model.definitions.scripts import ScriptError
from argyll.model.definitions.steps import MetaKey, Role, Step
from argyll.model.flows.state import Item, UndoOf
from argyll.model.values.json import Json, JsonObject, loads


def signature(t: Transition, item: Item) -> str | None:
    """Made from the Flow's own secret, so it outlives any change of API tokens."""
    return t.flow.signature(item.token) if t.world.policy.sign_callbacks else None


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


def as_init(step: Step, given: JsonObject) -> dict[str, list[Json]]:
    """For a Flow that an item starts. It was planned with each input as given, even one that has no value."""
    names = (attribute.invocation_name for attribute in step.inputs)
    return {name: [given[name]] if name in given else [] for name in names}


def meta_inputs(flow: Flow, item: Item, url: str | None = None) -> JsonObject:
    known: dict[MetaKey | None, str | int | None] = {
        MetaKey.FLOW_ID: flow.head.id,
        MetaKey.STEP_ID: item.step,
        MetaKey.RECEIPT_TOKEN: item.token,
        MetaKey.WEBHOOK_URL: url,
    }
    if parent := flow.head.parent:
        known[MetaKey.PARENT_FLOW_ID] = parent.flow_id
        known[MetaKey.PARENT_STEP_ID] = parent.step_id
        known[MetaKey.PARENT_WORK_ITEM_TOKEN] = parent.token
        known[MetaKey.PASS] = parent.pass_number
    meta = flow.graph.steps[item.step].meta
    return {each.invocation_name: value for each in meta if (value := known.get(each.meta_key))}


def contents(t: Transition, item: Item, signed: str | None) -> tuple[JsonObject, JsonObject]:
    """The usual body, and the values for placeholders and for the script."""
    sent = inputs_with_meta(t, item, signed)
    return (sent, sent) if item.action is Action.INVOKE else to_undo(t, item, sent)


def to_undo(t: Transition, item: Item, sent: JsonObject) -> tuple[JsonObject, JsonObject]:
    """The `contents` of the item's compensation, given what its invocation `sent`."""
    step = t.flow.definition(item)
    sent = _renamed(sent, t.flow.called_by(item), step) if item.undo.definition else sent
    return _compensation(step, sent, {} if item.undo_of is UndoOf.DOUBT else item.outputs or {})


def for_script(item: Item, values: JsonObject) -> JsonObject:
    """A follow that a retry has resumed is about work that was begun with the earlier Flow's inputs."""
    follow = item.invocation.follow
    return values | (item.earlier.inputs or {}) if follow and follow.resumed and item.is_following else values


def shape(t: Transition, item: Item) -> Shaped | None:
    """None for an action with no `request` script. Raises ScriptError."""
    step = t.flow.definition(item)
    if not (site := step.request_site if item.action is Action.INVOKE else step.undo_request_site):
        return None
    values = for_script(item, contents(t, item, signature(t, item))[1])
    shaped = read_request(t.world.evaluate(site, values), t.world.policy.limits.body_bytes)
    assert step.http
    defined = {name.lower() for name, _ in step.http.headers}
    if taken := [name for name in shaped.headers if name.lower() in defined]:
        raise ScriptError(f"the header {taken[0]} cannot be set: the step's http.headers sets it")
    if not item.is_following:
        return shaped
    # Headers may say whose job it is. A follow has its own query and body, which may be of the same kind.
    body = item.current.follow and item.current.follow.body
    is_alike = body and (not shaped.body or shaped.body.type == body.type)
    kept = {
        name: value
        for name, value in shaped.headers.items()
        if not name.lower().startswith("content-") or (is_alike and name.lower() == "content-type")
    }
    return Shaped(headers=kept)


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


def _compensation(step: Step, sent: JsonObject, outputs: JsonObject) -> tuple[JsonObject, JsonObject]:
    assert step.actions and step.actions.compensate
    produced = {each.invocation_name: outputs[each.name] for each in step.outputs if each.name in outputs}
    if step.actions.compensate.envelope:
        return {"input": sent, "output": produced}, sent | produced
    body = {}
    for attribute in step.attributes:
        source = produced if attribute.role is Role.OUTPUT else sent
        if attribute.compensated and attribute.invocation_name in source:
            body[attribute.invocation_name] = source[attribute.invocation_name]
    return body, body
