"""JSONPath, as queries and as conditions. jsonpath-ng parses it, and RFC 9535 says what it means.

`tokens` feeds that parser, `compiler` turns its tree into the functions of `nodes`, and those count their
work against the script's limits. What is not supported, such as `length()`, is refused when it is compiled.
"""

from argyll.model.definitions.scripts import ScriptError, Site, Use
from argyll.model.limits import Limits
from argyll.model.values.json import MISSING, Json, JsonObject, Missing
from argyll.scripts.budget import SLOT_BYTES, Meter, check_result
from argyll.scripts.jpath.compiler import Compilation
from argyll.scripts.jpath.nodes import Operand, Scope, Selector
from argyll.scripts.language import CONDITIONS, Program, error_at

_OF_ONE_VALUE = (Use.MATCH, Use.INPUT_MAPPING, Use.OUTPUT_MAPPING)


def compile_script(site: Site, limits: Limits) -> Program:
    text = site.script.text
    if site.use is Use.STEP:
        raise error_at(text, 0, "jpath can't be the language of a script Step")
    compilation = Compilation(text)
    query = None if site.use in CONDITIONS else compilation.query()
    answer: Operand = _selected(query) if query else compilation.condition()

    def run(values: JsonObject) -> Json | Missing:
        document = values.get(site.names[0]) if site.use in _OF_ONE_VALUE else values
        try:
            result = answer(document, Scope(document, Meter(limits)))
            if result is not MISSING:
                check_result(result, limits)
            elif site.use is not Use.OUTPUT_MAPPING:
                raise ScriptError(f"{text.strip():.100} selects nothing")
        except ScriptError as error:
            raise error_at(text, len(text) - len(text.lstrip()), str(error)) from None
        return result

    return run


def _selected(query: Selector) -> Operand:
    """The one node, an array of several, or MISSING."""

    def select(document: Json, scope: Scope) -> Json | Missing:
        found = []
        for node in query(document, scope):
            scope.meter.allocate(SLOT_BYTES)
            found.append(node)
        if not found:
            return MISSING
        return found[0] if len(found) == 1 else found

    return select
