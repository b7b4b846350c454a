"""The program of a Lua process: it answers requests on its standard input until that closes.

It is run by its path and imports nothing of Argyll, so that it starts in milliseconds and stays small.
What only some scripts need, it loads when one first asks.
"""

import marshal
import os
import signal
import sys
from functools import cache
from typing import Any

from lupa.lua54 import LuaMemoryError, LuaRuntime

PART_BYTES = 64  # about what Python needs for each part of a JSON value


def load(lua: LuaRuntime, name: str, *arguments: Any) -> Any:
    with open(os.path.join(os.path.dirname(__file__), name), "rb") as source:
        return lua.execute(source.read(), *arguments, name="=sandbox")


@cache
def times() -> dict[str, Any]:
    from runpy import run_path

    return run_path(os.path.join(os.path.dirname(__file__), "..", "..", "model", "values", "times.py"))


def computed(name: str, arguments: list[Any], memory_bytes: int) -> str:
    """The result of a function that Python provides, as JSON, or else `!` and what is wrong."""
    import json

    try:
        given = [each.decode(errors="surrogatepass") if type(each) is bytes else each for each in arguments]
        if name != "parse_json":
            result = times()[name](*given)
        elif type(text := given[0]) is not str:
            raise ValueError("it needs a string")
        elif len(text) + PART_BYTES * sum(map(text.count, ",:[{")) > memory_bytes:
            return "!not enough memory"
        else:
            result = json.loads(text.removeprefix("\N{BYTE ORDER MARK}"))
        return json.dumps(result, separators=(",", ":"), ensure_ascii=False, allow_nan=False)
    except RecursionError:
        return f"!{name}: the text is nested too deeply"
    except ValueError as error:
        return f"!{name}: {'the text is not valid JSON: ' * (name == 'parse_json')}{error}"


def serve() -> None:
    lua = LuaRuntime(encoding=None, register_eval=False, register_builtins=False, max_memory=0)
    memory_bytes = 0

    def compute(name: bytes, *arguments: Any) -> bytes:
        answer = computed(name.decode(), list(arguments), memory_bytes).encode(errors="surrogatepass")
        # If Lua ran out of memory as it took the answer, its error would jump over Python's own frames.
        lua.set_max_memory(2 * memory_bytes + len(answer))
        return answer

    def limit_memory() -> None:
        lua.set_max_memory(memory_bytes)

    sandbox = load(lua, "sandbox.lua", load(lua, "json.lua"), compute, limit_memory)
    while sys.stdin.buffer.peek(1):  # type: ignore[union-attr]
        operation, arguments, seconds, memory_bytes = marshal.load(sys.stdin.buffer)
        limit_memory()
        # Nothing in Lua can interrupt a library call, so the kernel ends the whole process. It counts
        # CPU time: a good script on a busy machine is slow, not wrong.
        signal.setitimer(signal.ITIMER_PROF, seconds)
        try:
            answer = sandbox[operation](*arguments)
        except LuaMemoryError:
            answer = (False, b"not enough memory", None)
        signal.setitimer(signal.ITIMER_PROF, 0)
        lua.set_max_memory(0)
        marshal.dump(answer, sys.stdout.buffer)
        sys.stdout.buffer.flush()
        sandbox[b"tidy"]()


if __name__ == "__main__":
    signal.signal(signal.SIGPROF, signal.SIG_DFL)
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    # A parent that is asked to stop still finishes its transitions, and may need Lua for them.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    serve()
