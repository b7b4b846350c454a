"""Script Steps, which run within the transition that gives them their turn."""

from argyll.core.items import parallelism, requests, settling
from argyll.core.kinds.kind import StepKind
from argyll.core.state.transition import Transition
from argyll.model.definitions.scripts import ScriptError
from argyll.model.flows.failures import Code, Failure
from argyll.model.flows.state import Item


class ScriptKind(StepKind):
    def begin(self, t: Transition, item: Item) -> None:
        site = t.graph.steps[item.step].script_site
        assert site
        parallelism.begin_attempt(t, item)
        try:
            result = t.world.evaluate(site, requests.inputs_with_meta(t, item))
        except ScriptError as error:
            settling.fail(t, item, Failure(Code.SCRIPT, f"script: {error}"))
        else:
            settling.succeed(t, item, result if isinstance(result, dict) else {"result": result})
