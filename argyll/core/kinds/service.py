"""Service Steps, whose attempts are HTTP calls."""

from collections.abc import Callable

from msgspec.structs import replace

from argyll.core.items import copies, following, keys, parallelism, requests, settling, spans
from argyll.core.kinds.kind import StepKind
from argyll.core.state.flow import Flow
from argyll.core.state.transition import Transition
from argyll.model.calls.attempts import Action, Call, FailedAttempt
from argyll.model.definitions.plans import FlowRequest, Plan
from argyll.model.definitions.scripts import ScriptError
from argyll.model.definitions.steps import TIMEOUT_WITH_HEARTBEAT, Http, HttpAction, Method, Mode, Step
from argyll.model.flows.effects import Attempt
from argyll.model.flows.failures import Code, Failure
from argyll.model.flows.messages import Abandon
from argyll.model.flows.state import UNDER_WAY, Beating, Doubt, Item, UndoOf
from argyll.model.flows.views import Wait, WaitKind
from argyll.model.operations.health import Probe
from argyll.model.operations.policy import Policy

# A worker times its own sync call. The due row comes this much later, and only catches dead workers.
_GRACE = 2000
_ASK_AGAIN_MS = 1000


class ServiceKind(StepKind):
    makes_calls = True
    waits_in_a_broker = False

    def prepare(self, t: Transition, item: Item) -> bool:
        # Both times were heeded when this attempt was scheduled, but it may have been held since.
        if keys.is_repeat_unsafe(t.flow.definition(item), item, item.action, t.now):
            failure = keys.outlived(item.current.failure)
        elif item.trying_until and t.now > item.trying_until:
            failure = item.undo.failure or Failure(Code.GAVE_UP, "it was still pending when the trying ended")
        elif damage := _damage(t.flow, item):
            failure = Failure(Code.BAD_INPUT, damage)
        else:
            try:
                t.shaped[item.token] = requests.shape(t, item)
                return True
            except ScriptError as error:
                failure = Failure(Code.SCRIPT, f"request: {error}")
        settling.fail_action(t, item, failure, settling.is_left_open(item))
        return False

    def begin(self, t: Transition, item: Item) -> None:
        parallelism.begin_attempt(t, item).claim = t.claim
        if item.action is Action.COMPENSATE:
            item.undo.first_sent_at = item.undo.first_sent_at or t.now
        self.set_deadline(t, item, t.now)
        t.effects.attempts.append(self.attempt(t, item))

    def cap(self, step: Step) -> int | None:
        return step.work.max_concurrency

    def attempt(self, t: Transition, item: Item) -> Attempt:
        assert item.claim
        claimed_at = self._claimed_at(t, item)
        return Attempt(_call(t, item), item.claim, claimed_at, timeout_of(t, item))

    def set_deadline(self, t: Transition, item: Item, sent_at: int) -> None:
        assert item.attempt
        deadline = sent_at + self.time_allowed(t, item)
        if heartbeat := action_of(t.flow, item).heartbeat:
            beating = item.attempt.beating = item.attempt.beating or Beating(sent_at)
            beating.sent_at = sent_at
            if not self.waits_in_a_broker:
                beating.silent_at = max(beating.silent_at or 0, sent_at + heartbeat)
            deadline = min(deadline, beating.silent_at or deadline)
        parallelism.set_due(t, item, deadline)

    def hear(self, t: Transition, item: Item, within: int) -> None:
        """With no heartbeat, or while a task waits to be retried, `within` puts off the timeout."""
        assert item.attempt
        attempt, sent_at = item.attempt, self._claimed_at(t, item)
        if within and (self.waits_in_a_broker or not attempt.beating):
            attempt.extended = max(attempt.extended, t.now + within - sent_at)
        if attempt.beating and (heartbeat := action_of(t.flow, item).heartbeat):
            is_queued_again = within and self.waits_in_a_broker
            attempt.beating.silent_at = None if is_queued_again else t.now + max(heartbeat, within)
        self.set_deadline(t, item, sent_at)

    def time_allowed(self, t: Transition, item: Item) -> int:
        return timeout_of(t, item) + _grace(t.flow, item) + (item.attempt.extended if item.attempt else 0)

    def overdue(self, t: Transition, item: Item) -> FailedAttempt | None:
        beating, heartbeat = item.attempt and item.attempt.beating, action_of(t.flow, item).heartbeat
        if beating and heartbeat and beating.silent_at == item.due_at:
            # Workers go on calling while web is down, and one outage must not use up the retries.
            if item.current.retries and not t.world.could_hear(beating.sent_at, heartbeat):
                beating.silent_at = t.now + max(heartbeat, _ASK_AGAIN_MS)
                self.set_deadline(t, item, beating.sent_at)
                return None
            text = f"no heartbeat for {heartbeat} ms"
        else:
            text = f"no {_awaited(t.flow, item)} within {timeout_of(t, item)} ms"
        return FailedAttempt(text, unanswered=True, in_doubt=True)

    def takes_callback(self, step: Step, action: Action) -> bool:
        http = _http(step).invoke if action is Action.INVOKE else _http(step).compensate
        return http is not None and http.mode is Mode.ASYNC

    def headers(self, step: Step) -> tuple[tuple[str, str], ...]:
        return _http(step).headers

    def waiting_for(self, flow: Flow, item: Item) -> Wait | None:
        if item.is_between_follows and not (item.due and item.due.hold):
            return _next_follow(item)
        if item.status not in UNDER_WAY:
            return None
        awaited = _awaited(flow, item)
        return Wait(awaited, f"the service's {awaited}", until=(item.due_at or 0) - _grace(flow, item))

    def halt(self, t: Transition, item: Item, because: str) -> None:
        if not item.invocation.follow:
            super().halt(t, item, because)
        elif item.status not in UNDER_WAY and not following.outlasts_halt(t, item):
            following.stop(t, item, because)

    def abandon(self, t: Transition, item: Item, abandon: Abandon) -> None:
        if item.action is Action.COMPENSATE and (item.undo.first_sent_at or 0) > abandon.at:
            return  # abandoning has itself set it off
        if item.attempt and (item.is_following or action_of(t.flow, item).response):
            item.attempt.abandoned = True  # its answer is still awaited, but is not followed
        elif item.is_following and item.status not in UNDER_WAY:
            following.stop(t, item, following.ABANDONED)
        if item.status not in UNDER_WAY or _awaited(t.flow, item) is not WaitKind.CALLBACK:
            return
        if item.action is Action.COMPENSATE and self._claimed_at(t, item) > abandon.at:
            return  # this attempt was not yet awaited
        item.current.doubt = Doubt.OPEN
        failure = Failure(Code.CANCELLED, "abandoned before its callback came")
        settling.fail_action(t, item, failure, unanswered=True)

    def probe(self, step: Step) -> Probe | None:
        http = _http(step)
        return Probe(http.health, http.headers) if http.health else None

    def health_rests_on(self, step: Step, plan: Callable[[FlowRequest], Plan]) -> list[Step]:
        return [step]

    def _claimed_at(self, t: Transition, item: Item) -> int:
        assert item.due_at
        beating = item.attempt and item.attempt.beating
        return beating.sent_at if beating else item.due_at - self.time_allowed(t, item)


def _damage(flow: Flow, item: Item) -> str | None:
    """A compensation that is sent a damaged id may well say that there was nothing to undo."""
    if not (flow.head.found and item.action is Action.COMPENSATE and item.outputs):
        return None
    marked = (each.name for each in flow.definition(item).outputs if each.compensated)
    damaged = (name for name in marked if flow.is_damaged(item.outputs.get(name)))
    return next((f"output {copies.is_damaged(name)}" for name in damaged), None)


def _next_follow(item: Item) -> Wait:
    if retries := item.current.retries:
        return Wait(WaitKind.RETRY, f"retry {retries} of its follow", until=item.due_at)
    return Wait(WaitKind.FOLLOW, "its next follow", until=item.due_at)


def _http(step: Step) -> Http:
    assert step.actions
    return step.actions


def action_of(flow: Flow, item: Item) -> HttpAction:
    http = _http(flow.definition(item))
    if not (item.compensation or item.invocation.follow):  # as nearly always, and it is asked often
        return http.invoke
    action = http.invoke if item.action is Action.INVOKE else http.compensate
    assert action
    if not (item.is_following and (follow := item.current.follow)):
        return action
    # A retry takes today's definition, which may have become async since the follow began.
    return replace(action, method=Method.POST if follow.body else Method.GET, mode=Mode.SYNC, heartbeat=None)


def _awaited(flow: Flow, item: Item) -> WaitKind:
    return WaitKind.CALLBACK if action_of(flow, item).mode is Mode.ASYNC else WaitKind.RESPONSE


def _grace(flow: Flow, item: Item) -> int:
    return 0 if action_of(flow, item).mode is Mode.ASYNC else _GRACE


def timeout_of(t: Transition, item: Item) -> int:
    return timeout_for(action_of(t.flow, item), _http(t.flow.definition(item)).invoke, t.world.policy)


def timeout_for(action: HttpAction, invocation: HttpAction, policy: Policy) -> int:
    usual = TIMEOUT_WITH_HEARTBEAT if action.heartbeat else policy.step_timeout
    return action.timeout or invocation.timeout or usual


def _call(t: Transition, item: Item) -> Call:
    step, http = t.flow.definition(item), action_of(t.flow, item)
    signed = requests.signature(t, item)
    undo_of = item.undo_of if item.action is Action.COMPENSATE else None
    body, values = requests.contents(t, item, signed)
    return Call(
        flow_id=t.head.id,
        step_id=step.id,
        token=item.token,
        action=item.action,
        http=http,
        headers=_http(step).headers,
        body=body,
        placeholders=values,
        webhook_url=requests.webhook_url(t, item, item.action, signed) if http.mode is Mode.ASYNC else None,
        signature=signed,
        trace=spans.context_of(t, item),
        outcome_unknown=undo_of is UndoOf.DOUBT,
        late=undo_of is UndoOf.LATE_SUCCESS,
        fresh_key=item.undo.fresh_key if undo_of else 0,
        shaped=t.shaped[item.token],
        follow=item.current.follow if item.is_following else None,
        attempt=item.current.retries + 1,
        connection=step.connection,
        token_refused_at=item.current.token_refused_at,
        progress=item.current.progress,
    )
