import asyncio
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from selectors import EVENT_READ

import pytest
import uvloop

from argyll import loops


class Loop(uvloop.Loop):
    """Knows when it is in a callback during which libuv points into the stack."""

    is_within_libuv = False

    def add_reader(self, descriptor, callback, *arguments):
        super().add_reader(descriptor, self._noting, callback, *arguments)

    def call_later(self, seconds, callback, *arguments, **options):
        return super().call_later(seconds, self._noting, callback, *arguments, **options)

    def _noting(self, callback, *arguments):
        self.is_within_libuv = True
        callback(*arguments)
        self.is_within_libuv = False


@pytest.mark.parametrize(("sent", "event"), [(b"x", EVENT_READ), (b"", 0)], ids=["a reader", "a timer"])
def test_a_strand_is_never_resumed_where_that_would_corrupt_memory(sent, event):
    ours, theirs = socket.socketpair()

    def wait():
        strand = loops.strand()
        return strand.wait_for_socket(ours.fileno(), EVENT_READ, 0.05), strand.loop.is_within_libuv

    async def story():
        return await loops.start(wait)

    with ours, theirs, asyncio.Runner(loop_factory=Loop) as runner:
        theirs.send(sent)
        assert runner.run(story()) == (event, False)


def test_a_function_that_got_no_thread_is_not_called_once_there_is_one(monkeypatch):
    called = []

    def refuse(_):
        raise RuntimeError("can't start new thread")

    def call_twice(threads):
        with monkeypatch.context() as patch, pytest.raises(loops.NoThread):
            patch.setattr(threading.Thread, "start", refuse)
            loops.off_loop(called.append, "given up", executor=threads)
        loops.off_loop(called.append, "later", executor=threads)
        with pytest.raises(ValueError, match="invalid literal"):
            loops.off_loop(int, "x", executor=threads)

    async def story():
        with ThreadPoolExecutor(1) as threads:
            await loops.start(call_twice, threads)

    asyncio.run(story())
    assert called == ["later"]
