"""Argyll Expressions, the script language `argyll`.

`parser` turns the text into a tree, by `grammar.lark`. `compiler` resolves every name, and builds the
closures that `forms` and `bindings` provide. Each closure takes a frame, which is
all the state of one evaluation.

It runs in the caller's thread and nothing can interrupt it. So whatever loops or allocates must tell the
frame's `Meter`, which stops the script at its limits.
"""

from argyll.model.definitions.scripts import Site
from argyll.model.limits import Limits
from argyll.model.values.json import MISSING, Json, Missing
from argyll.scripts.argex.compiler import Compiler, first_token
from argyll.scripts.argex.errors import UNPLACED, ExpressionError, placed, quoted
from argyll.scripts.argex.parser import parse
from argyll.scripts.argex.values import FIRST_SLOT, export, wrong_type
from argyll.scripts.language import CONDITIONS, Meter, Program, brief

__all__ = ["compile_script"]


def compile_script(site: Site, limits: Limits) -> Program:
    tree = parse(site.script.text)
    compiler = Compiler(limits)
    code = compiler.compile(tree)
    for name in compiler.members_read if site.checks_names else ():
        if name not in site.names:
            known = brief(", ".join(site.names), 200) or "none"
            problem = f"it is given no {quoted(name)}; declare that, or use one of its names: {known}"
            raise ExpressionError("missing", problem, name)
    slots = [None] * (compiler.frame_size - FIRST_SLOT)
    start = first_token(tree)
    is_condition = site.use in CONDITIONS

    def program(values: Json) -> Json | Missing:
        meter = Meter(limits)
        try:
            result = code([values, values if type(values) is dict else {}, meter, *slots])
            if type(result) is bool:
                return result
            if is_condition:
                raise wrong_type(f"a {site.use}", "a boolean", result)
            return result if type(result) is int or result is MISSING else export(result, meter, limits)
        except UNPLACED as error:
            raise placed(error, start) from None
        except RecursionError:
            raise ExpressionError("limit", "the script or its result is nested too deeply", start) from None

    return program
