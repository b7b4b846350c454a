"""Users' scripts: compile once, then evaluate named JSON values to a JSON value.

`Scripts` is the one way in. It finds the language of a script, and keeps the compiled program. Each language
is a package with a `compile_script`, whose contract is in `language`.

    argex  Argyll Expressions, the language `argyll`
    ale    a small Lisp
    jpath  JSONPath
    lua    Lua 5.4

A script is not trusted. It reaches no file, network or clock, and ends within the limits of `budget`.
A transition may be decided twice, so the same values must give the same result.

Each language has its own numbers, equality and truth, on which users' stored scripts rely. Functions of the
same name in two languages are therefore not interchangeable.
"""

from functools import lru_cache
from importlib import import_module
from types import ModuleType

from msgspec.structs import replace

from argyll.model.definitions.scripts import ScriptError, Site, Use
from argyll.model.limits import Limits
from argyll.model.values.decimals import with_numbers
from argyll.model.values.json import MISSING, Json, JsonObject, Missing
from argyll.scripts.language import Compiler, Program

LANGUAGES = {
    "argyll": "argyll.scripts.argex",
    "ale": "argyll.scripts.ale",
    "lua": "argyll.scripts.lua",
    "jpath": "argyll.scripts.jpath",
}
"""The module that has each language's `compile_script`. It is imported when first needed.

A module that holds more than memory also has a `close`.
"""

KEPT_PROGRAMS = 4096


class Scripts:
    """Safe to use from many threads at once."""

    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._program = lru_cache(KEPT_PROGRAMS)(self._compile)
        self._languages: set[ModuleType] = set()

    def check(self, site: Site) -> None:
        """Raises ScriptError if the script does not compile."""
        self._program(site)

    def evaluate(self, site: Site, values: JsonObject) -> Json | Missing:
        result = self._program(site)(with_numbers(values, site.decimals) if site.decimals else values)
        if site.use is Use.REQUIRE and not isinstance(result, bool):
            raise ScriptError("line 1, column 1: the script must give true or false")
        if result is MISSING and site.use is not Use.OUTPUT_MAPPING:
            raise ScriptError("line 1, column 1: the script's result is missing")
        return result

    def close(self) -> None:
        for language in tuple(self._languages):
            if hasattr(language, "close"):
                language.close()

    def _compile(self, site: Site) -> Program:
        script = site.script
        if script.language not in LANGUAGES:
            known = ", ".join(LANGUAGES)
            raise ScriptError(f"unknown script language {script.language!r}: use one of {known}")
        if len(script.text.encode(errors="surrogatepass")) > self._limits.script_bytes:
            raise ScriptError(f"the script is longer than {self._limits.script_bytes} bytes")
        language = import_module(LANGUAGES[script.language])
        self._languages.add(language)
        compile_script: Compiler = language.compile_script
        text = script.text.removeprefix("\N{BYTE ORDER MARK}")  # some editors save a file with one
        return compile_script(replace(site, script=replace(script, text=text)), self._limits)
