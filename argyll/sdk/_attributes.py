"""A Step's Attributes, from its function's signature and its options."""

from collections.abc import Collection, Iterable

from argyll.model.values import JsonObject
from argyll.sdk._errors import DefinitionError
from argyll.sdk._options import CompensatorOptions, StepOptions, given, listed, milliseconds, names
from argyll.sdk._signatures import Input, Parameters, Returns


def attributes(parameters: Parameters, returns: Returns, options: StepOptions) -> dict[str, JsonObject]:
    inputs = parameters.inputs
    for_each, feeds = names(options.get("for_each", ())), options.get("feeds", {})
    wired = [name for name in inputs if name not in feeds]
    optional = [name for name in wired if not inputs[name].is_required]
    _check_named("feeds", feeds, inputs, "inputs")
    _check_named("for_each", for_each, wired, "inputs that read no Feed")
    _check_named("deadlines", options.get("deadlines", {}), optional, "optional inputs")
    _check_named("providers", options.get("providers", {}), wired, "inputs that read no Feed")
    found = {name: _input(name, each, options) for name, each in inputs.items()}
    for name, output in returns.outputs.items():
        if name in inputs:
            raise DefinitionError(f"{name!r} is both an input and an output; give the output another name")
        if not 0 < len(name) <= 200:
            raise DefinitionError(f"the name of an output has 1 to 200 characters, unlike {name[:200]!r}")
        found[name] = {"role": "output", "type": "array" if for_each else output.type}
    if options.get("on_failure") == "continue" and "failures" not in inputs:
        found["failures"] = {"role": "output", "type": "array"}  # the engine fills it
    indexed = names(options.get("indexed", ()))
    _check_named("indexed", indexed, [*wired, *returns.outputs], "outputs, and inputs that read no Feed,")
    return {name: each | given(indexed=name in indexed or None) for name, each in found.items()}


def check_compensator(
    undo: Parameters, do: Parameters, returns: Returns, options: CompensatorOptions
) -> None:
    """A compensator that can't take what it is sent would be found out only in a rollback."""
    types = {name: each.type for name, each in do.inputs.items()}
    types |= {name: each.type for name, each in returns.outputs.items()}
    certain = {name for name, each in do.inputs.items() if each.is_required}
    certain |= {name for name, each in returns.outputs.items() if each.is_certain}
    for name, each in undo.inputs.items():
        if name not in types:
            raise DefinitionError(f"{name!r} is no input or output of the Step, which has {listed(types)}")
        if each.type != types[name] and "any" not in (each.type, types[name]):
            raise DefinitionError(
                f"{name!r} is a JSON {each.type} here, and a JSON {types[name]} in the Step"
            )
        if each.is_required and name in returns.outputs and options.get("when") == "attempted":
            raise DefinitionError(
                f'with when="attempted" it may be called without the output {name!r}, so that needs a default'
            )
        if each.is_required and name not in certain:
            raise DefinitionError(f"{name!r} may be absent in the Step, so it needs a default here")


def _input(name: str, parameter: Input, options: StepOptions) -> JsonObject:
    if name in (feeds := options.get("feeds", {})):
        return {"role": "feed", "type": parameter.type, "feed": {"id": feeds[name]}}
    role = "required" if parameter.is_required else "optional"
    fans_out = name in names(options.get("for_each", ()))
    deadline = milliseconds(options.get("deadlines", {}).get(name), "deadlines")
    block = given(for_each=fans_out or None, deadline=deadline)
    if name in (providers := options.get("providers", {})):
        if not providers[name]:
            raise DefinitionError(f"the option providers names no Step for {name!r}")
        block["from"] = names(providers[name])
    return {"role": role, "type": "array" if fans_out else parameter.type} | ({role: block} if block else {})


def _check_named(option: str, named: Iterable[str], allowed: Collection[str], what: str) -> None:
    for name in named:
        if name not in allowed:
            raise DefinitionError(
                f"the option {option} names {name!r}, and its {what} are: {listed(allowed)}"
            )
