"""What a Step's `response` script makes of an answer."""

from msgspec.structs import replace

from argyll.core.items import backoff, doubt, following, outputs, remains, requests, settling
from argyll.core.state.masking import sensitive_fields
from argyll.core.state.transition import Transition
from argyll.core.steps import attempts
from argyll.model.calls.attempts import Action, FailedAttempt, Follow, Response, Success
from argyll.model.calls.shaping import with_query
from argyll.model.calls.verdicts import Fail, GoOn, Outputs, TryAgain, Verdict, read_verdict
from argyll.model.definitions.echoes import Echoes, texts_under
from argyll.model.definitions.scripts import ScriptError
from argyll.model.definitions.templates import follow_target
from argyll.model.errors import Invalid
from argyll.model.flows.failures import Code, Failure
from argyll.model.flows.messages import Ended
from argyll.model.flows.state import UNSETTLED, Item


def judge(t: Transition, report: Ended, response: Response) -> None:
    item = t.flow.item(report.token)
    if item.claim != report.claim:
        _take_only_success(t, item, report, response)
        return
    is_throttled = backoff.is_throttled(t.flow.definition(item), item.action, response.status)
    try:
        verdict = _verdict(t, item, report, response)
    except (ScriptError, Invalid) as error:
        problem = outputs.unquoted(t, item.step, [response.body, response.headers, response.links], error)
        attempt = _failed(f"response: {problem} (the answer was HTTP {response.status})", response)
        if is_throttled:
            attempts.failed(t, item, attempt)
        else:
            doubt.note(item, attempt)
            settling.fail_action(t, item, Failure(Code.SCRIPT, attempt.error, status=attempt.status))
        return
    match verdict or response.usual:
        case Outputs(values) | Success(values):
            attempts.succeeded(t, item, report.action, values, report.late)
        case FailedAttempt() as attempt:
            attempts.failed(t, item, attempt)
        case TryAgain(text) as again:
            attempts.failed(t, item, _failed(text, response), again)
        case Fail(text) if is_throttled:
            attempts.failed(t, item, _failed(text, response))
        case Fail(text):
            attempt = _failed(text, response)
            doubt.note(item, attempt, is_last_word=attempt.status is None)
            settling.fail_action(t, item, Failure(Code.REFUSED, text, status=attempt.status))
        case GoOn(target, after, state, body=body):
            last = item.current.follow or Follow(target)
            follow = Follow(target, state, last.count + 1, last.resumed, last.number + 1, body)
            following.schedule(t, item, follow, after)


def _take_only_success(t: Transition, item: Item, report: Ended, response: Response) -> None:
    """The attempt has been superseded, so any other word on the item is for a later one to say."""
    if report.action is Action.INVOKE and item.status not in UNSETTLED and not remains.may_succeed_late(item):
        return
    try:
        verdict = _verdict(t, item, report, response)
    except (ScriptError, Invalid):
        return
    match verdict or response.usual:
        case Outputs(values) | Success(values):
            attempts.succeeded(t, item, report.action, values, report.late)


def _verdict(t: Transition, item: Item, report: Ended, response: Response) -> Verdict:
    """The URL of a follow comes back as its path and query."""
    inputs = requests.for_script(item, requests.inputs_with_meta(t, item))
    if report.action is Action.INVOKE:
        step = t.graph.steps[item.step] if item.compensation else t.flow.definition(item)
        site, action = step.response_site, item.invocation
    else:
        site, action = t.flow.definition(item).undo_response_site, item.undo
        inputs = inputs | requests.to_undo(t, item, inputs)[1]
    # Every follow is in doubt. Only a POST that is sent again can meet the service at work on its own key.
    may_be_busy = not (follow := report.follow) or (follow.body and (action.retries or not follow.count))
    # A person may have had the work undone with another definition since this attempt was sent.
    if not site or (backoff.is_at_work(response.status, action.in_doubt) and may_be_busy):
        return None
    values = {
        "status": response.status,
        "headers": response.headers,
        "links": response.links,
        "body": response.body,
        "binary": response.binary,
        "inputs": inputs,
        "state": report.follow.state if report.follow else None,
    }

    def masked(error: str) -> str:
        error, fields = t.secrets.masked(error), sensitive_fields(t.flow, item.step)
        return t.masked(Echoes(texts_under(fields, response.body)).masked(error) if fields else error)

    verdict = read_verdict(t.world.evaluate(site, values), t.world.policy.limits.body_bytes, masked)
    if isinstance(verdict, GoOn):
        target = with_query(follow_target(response.url, verdict.url), verdict.query)
        return replace(verdict, url=target)
    return verdict


def _failed(error: str, response: Response) -> FailedAttempt:
    """It leaves the doubt that its status does. After a 2xx the service may have done the work."""
    if 200 <= response.status < 300:
        return FailedAttempt(error, in_doubt=True)
    assert isinstance(response.usual, FailedAttempt)
    return replace(response.usual, error=error)
