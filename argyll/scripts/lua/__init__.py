"""Lua 5.4, run in separate processes, since only a process can be stopped whatever it is doing.

`pool` lends a process to one evaluation at a time, and values cross to it and back as JSON text. There,
`process` sets the limits, and `sandbox.lua` decides what the script can reach. A process that dies through no
fault of the script raises RunnerUnavailable, so that the transition is tried again and the Step doesn't fail.
"""

import atexit
import json
import re
import zlib

from argyll.model.definitions.scripts import ScriptError, Site, Use
from argyll.model.limits import Limits
from argyll.model.values.digests import digest
from argyll.model.values.json import Json, JsonObject, dumps, has_long_decimal, loads, marked, unmarked
from argyll.scripts.language import (
    CONDITIONS,
    Program,
    check_result,
    error_at,
    memory_limit,
    out_of_memory,
    out_of_time,
)
from argyll.scripts.lua.pool import Answer, Pool

MESSAGE_BYTES = 1000

_LUAS_OWN_POSITION = re.compile(r"^(?:(?:script|sandbox):\d+: )+")
_NEAR = re.compile(rb" near '(.+)'$", re.DOTALL)

_NAME = r"[A-Za-z_]\w*+"
_INDEX = r"""\[(?:\d++|"[^"\\]*+"|'[^'\\]*+')\]"""
# Groups are atomic and not possessive, since Python before 3.11.5 matches a possessive group wrongly.
_PATH = rf"{_NAME}(?>(?:\.{_NAME}|{_INDEX})*)"
_MEMBER = rf"(?>(?:[\s{{]++|(?:{_NAME}|{_INDEX})\s*+=)*){_PATH}[\s}}]*+(?:[,;][\s}}]*+|or\b|$)"
_COMMENT = re.compile(r"(?<!\S)--(?!\[=*\[).*")
_ONLY_SELECTS = re.compile(rf"\s*+return\b(?>(?:(?>{_MEMBER}))+)")
"""Such as `return order.total` or `return {id = rows[1].id, sum = net or gross}`."""

_unescaped = json.JSONEncoder(separators=(",", ":"), ensure_ascii=False, check_circular=False).encode

_pool = Pool()
close = atexit.register(_pool.close)


def compile_script(site: Site, limits: Limits) -> Program:
    source = _bytes(site.script.text)
    names = _bytes(_unescaped(site.names))
    compiled = _pool.ask(b"compile", (source,), limits)
    if not compiled.ok:
        raise error_at(site.script.text, _offset_of_fault(source, compiled), _problem(compiled, limits))

    only_selects = _ONLY_SELECTS.fullmatch(_COMMENT.sub("", site.script.text))

    def run(values: JsonObject) -> Json:
        if only_selects and has_long_decimal(values):
            mark = digest(values)  # Lua has no such number, so it carries each one as a string
            result = loads(unmarked(dumps(ask(marked(values, mark))), mark))
        else:
            result = ask(values)
        check_result(result, limits)
        if site.use in CONDITIONS and not isinstance(result, bool):
            raise ScriptError(f"the script must return true or false, and returned {dumps(result):.40}")
        return _with_arrays(result, site) if site.lists else result

    def ask(values: JsonObject) -> Json:
        inputs = _bytes(_unescaped(values))
        if 2 * len(inputs) > limits.script_memory_bytes:  # Lua holds the text and the values together
            raise ScriptError(f"the script's inputs are too large for its {memory_limit(limits)} of memory")
        seed = zlib.crc32(inputs)  # a transition may be decided twice, and math.random then gives the same
        arguments = (source, names, inputs, limits.json_depth, seed, limits.script_ms / 1000)
        answer = _pool.ask(b"run", arguments, limits)
        if not answer.ok:
            line = f"line {answer.position}: " if answer.position else ""
            raise ScriptError(line + _problem(answer, limits))
        return json.loads(answer.text.decode(errors="surrogatepass"))  # all of Lua's fractions are floats

    return run


def _with_arrays(result: Json, site: Site) -> Json:
    """Lua has one kind of table, so an empty one is an array wherever an array is declared."""
    if not isinstance(result, dict):
        return result
    if site.use is Use.RESPONSE:
        outputs = result.get("outputs")
        return (
            result | {"outputs": _with_named_arrays(outputs, site)} if isinstance(outputs, dict) else result
        )
    is_whole_output = site.use is Use.STEP and "result" in site.lists
    if not result and (None in site.lists or is_whole_output):
        return []
    return _with_named_arrays(result, site)


def _with_named_arrays(result: JsonObject, site: Site) -> JsonObject:
    return result | {name: [] for name in site.lists if name and result.get(name) == {}}


def _bytes(text: str) -> bytes:
    return text.encode(errors="surrogatepass")


def _offset_of_fault(source: bytes, answer: Answer) -> int:
    """Where the token that Lua complains of begins, or else how far Lua had read."""
    read = source[: answer.position]
    near = _NEAR.search(answer.text)
    if near and near[1] in read:
        read = read[: read.rindex(near[1])]
    return len(read.decode(errors="ignore"))


def _problem(answer: Answer, limits: Limits) -> str:
    message = _LUAS_OWN_POSITION.sub("", answer.text[:MESSAGE_BYTES].decode(errors="replace"))
    if message == "not enough memory":
        return out_of_memory(limits)
    if message == "not enough time":
        return out_of_time(limits)
    return f"{message}..." if len(answer.text) > MESSAGE_BYTES else message
