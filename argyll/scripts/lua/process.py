"""The program of a Lua process: it answers requests on its standard input until that closes.

It is run by its path and imports nothing of Argyll, so that it starts in milliseconds and stays small.
"""

import marshal
import os
import signal
import sys
from typing import Any

from lupa.lua54 import LuaMemoryError, LuaRuntime


def load(lua: LuaRuntime, name: str, *arguments: Any) -> Any:
    with open(os.path.join(os.path.dirname(__file__), name), "rb") as source:
        return lua.execute(source.read(), *arguments, name="=sandbox")


def serve() -> None:
    lua = LuaRuntime(encoding=None, register_eval=False, register_builtins=False, max_memory=0)
    sandbox = load(lua, "sandbox.lua", load(lua, "json.lua"))
    while sys.stdin.buffer.peek(1):  # type: ignore[union-attr]
        operation, arguments, seconds, memory_bytes = marshal.load(sys.stdin.buffer)
        lua.set_max_memory(memory_bytes)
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
