"""Where runners take work, and report on it."""

from msgspec.structs import replace
from werkzeug import Response

from argyll.api.operation import json_response
from argyll.api.request import Request
from argyll.calls import trace_context
from argyll.engine.use_cases import UseCases
from argyll.model.audit import NOBODY, current_act
from argyll.model.flows.effects import Attempt
from argyll.model.flows.leases import Reported
from argyll.model.values.instants import rfc3339
from argyll.model.values.json import JsonObject


async def work(engine: UseCases, request: Request) -> Response:
    ask, request.body = request.body, None
    if (by := current_act().by) is not NOBODY:
        reports = (replace(each, by=by) if isinstance(each, Reported) else each for each in ask.reports)
        ask = replace(ask, reports=tuple(reports))
    asker = await request.ask_for_work(ask)
    if asker.error:
        raise asker.error
    refused = [each._asdict() for each in asker.refused]
    return json_response({"work": list(map(_as_sent, asker.work)), "stop": asker.stop, "refused": refused})


def _as_sent(attempt: Attempt) -> JsonObject:
    call = attempt.call
    return {
        "lease": str(attempt.lease),
        "flow_id": call.flow_id,
        "step_id": call.step_id,
        "action": call.action.value,
        "token": call.token,
        "idempotency_key": call.idempotency_key,
        "attempt": call.attempt,
        "inputs": call.body,
        "in_doubt": call.outcome_unknown,
        "progress": call.progress,
        "deadline": rfc3339(attempt.claimed_at + attempt.timeout),
        "heartbeat": call.http.heartbeat,
        "traceparent": trace_context.to_headers(call.trace).get("traceparent") if call.trace else None,
        "types": _types(attempt),
    }


def _types(attempt: Attempt) -> JsonObject:
    """A mapping's script may take any value, so nothing is said of what it reads or makes."""
    step = attempt.step
    assert step
    inputs = {each.invocation_name: each.type.value for each in step.inputs if not each.transform}
    outputs = {
        each.invocation_name: step.item_type(each).value for each in step.item_outputs if not each.transform
    }
    return {"inputs": inputs, "outputs": outputs}
