"""When a Step's inputs are met, what it then receives, and whether anything still wants it."""

from collections.abc import Iterable

from argyll.core.state.flow import Flow
from argyll.core.state.transition import Rule, Transition
from argyll.core.steps import after, ending
from argyll.model.definitions.scripts import ScriptError
from argyll.model.definitions.steps import AFTER, Attribute, Collect, Role, Step
from argyll.model.flows.due import DueKey, DueKind, DueTime
from argyll.model.flows.failures import Code, Failure
from argyll.model.flows.state import Intake, Skip, StepState, StepStatus
from argyll.model.values.json import MISSING, Json, JsonObject, Missing, loads


def look_at(t: Transition, step_id: str, names: Iterable[str]) -> None:
    for name in names:
        t.add(Rule.EXAMINE, step_id, name)
    if all(attribute.role is Role.OPTIONAL for attribute in t.graph.steps[step_id].collected.values()):
        t.add(Rule.DECIDE, step_id)


def examine(t: Transition, step_id: str, name: str) -> None:
    """Shows the input's new candidates to its match, each once, and sees whether that decides it."""
    if not t.flow.is_awake(step_id):
        return
    if name == AFTER:
        t.add(Rule.DECIDE, step_id)
        return
    intake = t.flow.step(step_id).gather().intakes.setdefault(name, Intake())
    if intake.met is not None:
        return
    attribute = t.graph.steps[step_id].collected[name]
    while (met := _verdict(t.flow, attribute, intake)) is None and intake.seen < candidates(
        t.flow, attribute
    ):
        try:
            passes = not (site := attribute.match_site) or t.world.evaluate(
                site, {"value": t.flow.candidate(name, t.flow.supply_for(attribute), intake.seen)}
            )
        except ScriptError as error:
            ending.fail(t, step_id, Failure(Code.SCRIPT, f"match of {name}: {error}"))
            return
        if passes:
            intake.passed.append(intake.seen)
            if intake.until is not None:
                intake.until = t.now + attribute.deadline
        intake.seen += 1
        if site and t.world.out_of_time():
            t.add(Rule.EXAMINE, step_id, name)
            return
    if met is not None:
        _settle(t, attribute, intake, met)
    t.add(Rule.DECIDE, step_id)


def candidates(flow: Flow, attribute: Attribute) -> int:
    """How many the input has had so far."""
    given = flow.init_names.get(attribute.name)
    return len(flow.supply_for(attribute).steps) if given is None else given


def _verdict(flow: Flow, attribute: Attribute, intake: Intake) -> bool | None:
    """True once the input is met, False once it cannot be, and None until then."""
    name, collect, passed = attribute.name, attribute.collect, len(intake.passed)
    if passed and collect in (Collect.FIRST, Collect.NONE):
        return collect is Collect.FIRST
    supply = flow.supply_for(attribute)
    if collect is Collect.ALL and (passed < intake.seen or len(supply.steps) < supply.ended):
        return False
    if supply.ended < len(flow.graph.providers(attribute)) or intake.seen < candidates(flow, attribute):
        return None
    if collect is Collect.NONE:
        return True
    return passed > 0 or (collect in (Collect.SOME, Collect.ALL) and flow.init_names.get(name) == 0)


def _settle(t: Transition, attribute: Attribute, intake: Intake, met: bool) -> None:
    intake.met = met
    providers = t.graph.providers(attribute)
    if t.flow.supply_for(attribute).ended < len(providers):
        for provider in providers:
            t.add(Rule.PRUNE, provider)


def is_undecided(state: StepState, name: str) -> bool:
    return not (intake := state.intake(name)) or intake.met is None


def decide(t: Transition, step_id: str) -> None:
    """Skips or fails a Step that can no longer run, and lets one that has its inputs start."""
    if not t.flow.is_awake(step_id):
        return
    step, state = t.graph.steps[step_id], t.flow.step(step_id)
    required = [attribute for attribute in step.collected.values() if attribute.role is Role.REQUIRED]
    undecided = [attribute for attribute in required if is_undecided(state, attribute.name)]
    impossible = [each for each in required if (intake := state.intake(each.name)) and intake.met is False]

    if step.after and (barred := after.barred_by(t.flow, step)):
        earlier, root = barred
        ending.fail(t, step_id, Failure(Code.STOPPED, f"step {earlier} did not let it go on"), cause=root)
    elif unmatched := [attribute for attribute in impossible if attribute.match]:
        starved_by = after.starved_by(t.flow, step_id, unmatched)
        ending.skip(t, step_id, Skip.NO_MATCH, _names(unmatched), _starved_by(t.flow, unmatched), starved_by)
    elif impossible:
        if not any(attribute.match for attribute in undecided):  # a skip may still come, and it wins
            cause = _first_cause(t.flow, impossible)
            failure = Failure(Code.STOPPED if cause else Code.BAD_INPUT, "required input no longer available")
            ending.fail(t, step_id, failure, _names(impossible), cause)
    elif not (undecided or (step.after and after.awaited(t.flow, step))) and not _awaits_optional(
        t, step, state
    ):
        if not t.head.retry_of:
            t.add(Rule.START, step_id)
        elif not (state.undo and state.undo.alone):  # how that undo ends decides what is left to do
            t.add(Rule.CARRY, step_id)


def _awaits_optional(t: Transition, step: Step, state: StepState) -> bool:
    """Runs the clocks of the optional inputs, which start now that the required ones are met."""
    deadlines = []
    for name, attribute in step.collected.items():
        if is_undecided(state, name):
            intake = state.gather().intakes.setdefault(name, Intake())
            if intake.until is None:
                intake.until = t.now + attribute.deadline
            if intake.until > t.now:
                deadlines.append(intake.until)
            else:
                _settle(t, attribute, intake, met=False)
    if (window := min(deadlines, default=None)) != (state.gathering and state.gathering.window):
        state.gather().window = window
        t.owe(
            DueKey(DueKind.WINDOW, step.id), None if window is None else DueTime(window, needs_worker=False)
        )
    return bool(deadlines)


def _names(attributes: list[Attribute]) -> tuple[str, ...]:
    return tuple(attribute.name for attribute in attributes)


def _starved_by(flow: Flow, attributes: list[Attribute]) -> str | None:
    """The root cause, if one of these inputs got no candidate at all while a provider of it failed."""
    starved = [
        attribute
        for attribute in attributes
        if not candidates(flow, attribute)
        and any(flow.step(each).status is StepStatus.FAILED for each in flow.graph.providers(attribute))
    ]
    return _first_cause(flow, starved)


def _first_cause(flow: Flow, attributes: list[Attribute]) -> str | None:
    causes = [flow.step(each).cause for attribute in attributes for each in flow.graph.providers(attribute)]
    return min(filter(None, causes), key=flow.order_of_end, default=None)


def prune(t: Transition, step_id: str) -> None:
    """A Step is wanted by the sets whose goal it is, and by those that want a Step still waiting for it."""
    flow, state = t.flow, t.flow.step(step_id)
    if state.status is not StepStatus.PENDING:
        return
    before = flow.wanted_by(step_id)
    wanted = t.graph.goal_of[step_id] & flow.live_sets
    for consumer, name in t.graph.consumers[step_id]:
        if wanted == before:
            break
        if (waiting := flow.step(consumer)).status is StepStatus.PENDING and is_undecided(waiting, name):
            wanted |= flow.wanted_by(consumer)

    if not wanted:
        ending.skip(t, step_id, Skip.NOT_NEEDED)
    elif wanted != before:
        state.gather().unwanted |= before & ~wanted
        for provider in t.graph.upstream[step_id]:
            t.add(Rule.PRUNE, provider)
    if not flow.is_awake(step_id):
        ending.close_window(t, step_id)


def gather(t: Transition, step: Step) -> JsonObject:
    """A ready Step's inputs but for Feeds, mapped, under their invocation names. Raises ScriptError."""
    inputs = {}
    for attribute in step.inputs:
        value = collected(t.flow, step.id, attribute)
        if value is MISSING:
            continue
        if site := attribute.mapping_site:
            try:
                value = t.world.evaluate(site, {attribute.invocation_name: value})
            except ScriptError as error:
                raise ScriptError(f"mapping of {attribute.name}: {error}") from None
        inputs[attribute.invocation_name] = value
    return inputs


def collected(flow: Flow, step_id: str, attribute: Attribute) -> Json | Missing:
    intake = flow.step(step_id).intake(attribute.name)
    if not intake or not intake.met:
        return MISSING if attribute.literal is None else loads(attribute.literal)
    supply = flow.supply_for(attribute)
    match attribute.collect:
        case Collect.NONE:
            return MISSING
        case Collect.FIRST | Collect.LAST:
            return flow.candidate(attribute.name, supply, intake.passed[-1])
    flow.prefetch_outputs(supply.steps)
    return [flow.candidate(attribute.name, supply, place) for place in intake.passed]
