"""How a function's progress reaches the engine, and how the function hears that it may stop."""

import logging
import threading
from collections.abc import Callable

from argyll.model.values.json import Json
from argyll.sdk._errors import ArgyllError

BEATS_IN_A_HEARTBEAT = 3
"""So that one may be lost, and another be slow."""

PROGRESS_SECONDS = 1.0
"""The least time between two reports of progress, unless the heartbeat needs them sooner."""

_log = logging.getLogger("argyll.sdk")


class Heartbeat:
    """This one has nobody to tell, as in a unit test or a sync HTTP call."""

    stopping = False

    def report(self, progress: Json) -> None:
        """Never blocks. None is a sign of life that leaves the last progress as it is."""

    def flush(self) -> None:
        """Before an attempt ends, so that the next has the last progress. It may block."""


class PostedHeartbeat(Heartbeat):
    """`post` tells the engine, and returns whether to stop. `seconds` is the action's heartbeat, if known.

    A thread posts, and lives only while there is something to post.
    """

    def __init__(self, post: Callable[[Json], bool], seconds: float | None) -> None:
        self._post = post
        self._interval = seconds / BEATS_IN_A_HEARTBEAT if seconds else PROGRESS_SECONDS
        self._changed = threading.Condition()
        self._thread: threading.Thread | None = None
        self._unsent: Json = None
        self._is_owed = False
        self._beats_itself = False
        self._is_flushing = False

    def keep_beating(self) -> None:
        """Until `flush`. The first beat is awaited, since a process that dies before it is never missed."""
        self._send(None)
        with self._changed:
            self._beats_itself = True
            self._start(pause=self._interval)

    def report(self, progress: Json) -> None:
        with self._changed:
            self._is_owed = True
            if progress is not None:
                self._unsent = progress
            self._changed.notify()
            self._start(pause=0)

    def flush(self) -> None:
        with self._changed:
            if self._unsent is not None:  # its beat may have been lost
                self.report(None)
            self._beats_itself, self._is_flushing, thread = False, True, self._thread
            self._changed.notify()
        if thread:
            thread.join()
        self._is_flushing = False

    def _start(self, pause: float) -> None:
        if not self._thread:
            self._thread = threading.Thread(target=self._run, args=[pause], name="argyll-beat", daemon=True)
            self._thread.start()

    def _run(self, pause: float) -> None:
        while True:
            with self._changed:
                soonest = min(pause, PROGRESS_SECONDS)
                self._changed.wait_for(lambda: self._is_flushing, soonest)
                if self._beats_itself:
                    self._changed.wait_for(lambda: self._is_flushing or self._is_owed, pause - soonest)
                if not (self._is_owed or self._beats_itself):
                    self._thread = None
                    return
                progress, self._is_owed = self._unsent, False
            if self._send(progress):
                with self._changed:
                    if self._unsent is progress:
                        self._unsent = None
            pause = self._interval

    def _send(self, progress: Json) -> bool:
        """A beat that is lost must not fail the work. Its progress goes with the next."""
        try:
            self.stopping |= self._post(progress)
        except ArgyllError as error:
            _log.warning("a heartbeat was lost: %s", error)
            return False
        return True
