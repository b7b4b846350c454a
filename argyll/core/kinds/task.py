"""Task Steps, whose attempts are Celery messages. In all else they are async services."""

from msgspec.structs import replace

from argyll.core.kinds.service import ServiceKind
from argyll.core.state.transition import Transition
from argyll.model.calls.attempts import Action, TaskMessage
from argyll.model.flows.effects import Attempt
from argyll.model.flows.state import Item

_CELERYS_QUEUE = "celery"


class TaskKind(ServiceKind):
    waits_in_a_broker = True  # so its heartbeat counts from its first beat

    def attempt(self, t: Transition, item: Item) -> Attempt:
        attempt, task = super().attempt(t, item), t.flow.definition(item).task
        assert task
        action = task.invoke if item.action is Action.INVOKE else task.compensate
        assert action
        to = action.exchange or action.queue or task.invoke.exchange or task.invoke.queue or _CELERYS_QUEUE
        message = TaskMessage(task.broker, to, action.name, action.output)
        return attempt._replace(call=replace(attempt.call, task=message))
