"""When an idempotency key no longer makes a call safe to repeat.

It does so only at the provider that has seen it, and only until that provider forgets it. Both count from
the key's first attempt, whichever Flow of a line made that.
"""

from argyll.model.calls.attempts import Action
from argyll.model.definitions.steps import KEY_LIFETIME, Mode, Step
from argyll.model.definitions.templates import server_of
from argyll.model.flows.failures import Code, Failure
from argyll.model.flows.state import Item


def first_sent_at(item: Item, action: Action) -> int | None:
    if action is Action.INVOKE:
        return item.invocation.first_sent_at or item.started_at
    return item.undo.first_sent_at


def is_forgotten(step: Step, item: Item, action: Action, at: int) -> bool:
    """Whether, by this definition, the provider may take the action's key for a new one by then."""
    http = step.http and (step.http.invoke if action is Action.INVOKE else step.http.compensate)
    # A runner's function is likely to pass its key on to a provider, as a sync call does.
    if not (step.runner or (http and http.mode is Mode.SYNC)) or step.is_pure or step.work.key_lifetime < 0:
        return False
    since = first_sent_at(item, action)
    return since is not None and at > since + step.work.key_lifetime


def is_repeat_unsafe(step: Step, item: Item, action: Action, at: int) -> bool:
    """The action is in doubt, and to send it then could do its work twice. A follow only asks."""
    state = item.invocation if action is Action.INVOKE else item.undo
    return state.in_doubt and not state.follow and is_forgotten(step, item, action, at)


def time_of_trying(step: Step) -> int | None:
    """How long a compensation is tried though its retries are spent, unless its definition counts them."""
    work = step.work
    if work.max_retries is not None or work.compensate.max_retries is not None:
        return None
    return work.key_lifetime if 0 <= work.key_lifetime < KEY_LIFETIME else KEY_LIFETIME


def end_of_trying(step: Step, item: Item) -> int | None:
    since, length = item.undo.first_sent_at, time_of_trying(step)
    return None if since is None or length is None else since + length


def provider_of(step: Step) -> object:
    """Equal for two definitions whose invocations reach the same provider."""
    if step.http:
        return step.connection or server_of(step.http.invoke.endpoint.strip())
    return step.task.broker if step.task else step.runner and step.type


def outlived(last: Failure | None) -> Failure:
    """Of an action that is not sent again. `last` is that of its last attempt, if this Flow made one."""
    why = "the service may have forgotten its key"
    if last is None:
        return Failure(Code.GAVE_UP, f"not called because {why}")
    return Failure(Code.GAVE_UP, f"{last.text} (not retried because {why})", status=last.status)
