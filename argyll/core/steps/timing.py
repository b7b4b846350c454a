"""A Step's timeouts and retries as they apply, worked out by the rules that apply them."""

from typing import Any

from msgspec.structs import replace

from argyll.core.items import backoff, keys
from argyll.core.kinds.service import timeout_for
from argyll.model.answers import ActionTiming, StepTiming, filled
from argyll.model.calls.attempts import Action
from argyll.model.definitions.steps import HttpAction, Step
from argyll.model.operations.policy import Policy

_DELAYS_LISTED = 8
_MOST_ADDED_UP = 1000
_ENDLESS = 2**62


def of_step(step: Step, policy: Policy) -> Any:
    if not (actions := step.actions):
        return StepTiming()
    invoke, undo = actions.invoke, actions.compensate
    return filled(
        StepTiming,
        invoke=_of_action(step, Action.INVOKE, invoke, invoke, policy),
        compensate=undo and _of_action(step, Action.COMPENSATE, undo, invoke, policy),
    )


def _of_action(step: Step, action: Action, defined: HttpAction, invoke: HttpAction, policy: Policy) -> Any:
    work = backoff.settings_for(step.work, action)
    allowed = policy.max_retries if work.max_retries is None else work.max_retries
    retries, endless = _ENDLESS if allowed < 0 else allowed, replace(work, max_retries=-1)

    def delay(earlier: int) -> int:
        return backoff.next_delay(endless, policy, earlier, chance=0) or 0

    return filled(
        ActionTiming,
        timeout=timeout_for(defined, invoke, policy),
        heartbeat=defined.heartbeat,
        max_retries=allowed,
        retry_on=list(work.retry_on),
        delays=list(map(delay, range(min(retries, _DELAYS_LISTED)))),
        longest_delay=delay(retries - 1) if retries else None,
        total_delay=sum(map(delay, range(retries))) if retries <= _MOST_ADDED_UP else None,
        keeps_trying_for=keys.time_of_trying(step) if action is Action.COMPENSATE and allowed >= 0 else None,
    )
