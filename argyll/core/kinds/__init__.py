"""One module for each type of Step. The other rules ask a Step's kind, and never test its type.

A kind says how an attempt begins, what its deadline means and how it stops. Turns, retries, doubt and
rollback are the same for all kinds, and are in `items`.
"""

from argyll.core.kinds.detached import DetachKind
from argyll.core.kinds.kind import StepKind
from argyll.core.kinds.loop import LoopKind
from argyll.core.kinds.runner import RunnerKind
from argyll.core.kinds.script import ScriptKind
from argyll.core.kinds.service import ServiceKind
from argyll.core.kinds.subflow import SubFlowKind
from argyll.core.kinds.task import TaskKind
from argyll.core.kinds.wait import WaitStepKind
from argyll.model.definitions.steps import Step, StepType

_KINDS: dict[StepType, StepKind] = {
    StepType.SERVICE: ServiceKind(),
    StepType.SCRIPT: ScriptKind(),
    StepType.FLOW: SubFlowKind(),
    StepType.WAIT: WaitStepKind(),
    StepType.TASK: TaskKind(),
    StepType.RUNNER: RunnerKind(),
}
_DETACH, _LOOP = DetachKind(), LoopKind()


def kind_of(step: Step) -> StepKind:
    if step.flow and (step.detach or step.repeat):
        return _DETACH if step.detach else _LOOP
    return _KINDS[step.type]
