"""What a Work Item's call carries: its values, or what its `request` script makes of them."""

from argyll.core.items import meta
from argyll.core.state.transition import Transition
from argyll.model.calls.attempts import Action, Shaped
from argyll.model.calls.shaping import read_request
from argyll.model.definitions.scripts import ScriptError
from argyll.model.definitions.steps import Role, Step
from argyll.model.flows.state import Item, UndoOf
from argyll.model.values.json import JsonObject, loads


def signature(t: Transition, item: Item) -> str | None:
    return meta.signature(t.flow, item.token) if t.world.policy.sign_callbacks else None


def contents(t: Transition, item: Item, signed: str | None) -> tuple[JsonObject, JsonObject]:
    """The usual body, and the values for placeholders and for the script."""
    sent = meta.inputs_with_meta(t, item, signed)
    if item.action is Action.INVOKE:
        return sent, sent
    step = t.flow.definition(item)
    sent = _renamed(sent, t.graph.steps[item.step], step) if item.undo_definition else sent
    return _compensation(step, sent, {} if item.undo_of is UndoOf.DOUBT else item.outputs or {})


def for_script(item: Item, values: JsonObject) -> JsonObject:
    """A follow that a retry has resumed is about work that was begun with the earlier Flow's inputs."""
    return (
        values | (item.earlier_inputs or {})
        if item.follow and item.follow.resumed and item.is_following
        else values
    )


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
    # Headers may say whose job it is. A follow has its own query, and no body for a header to describe.
    kept = {name: value for name, value in shaped.headers.items() if not name.lower().startswith("content-")}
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
