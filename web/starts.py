"""Commits the starts that the loop has decided: those that arrive during one statement go into the next."""

import asyncio

from argyll import loops
from argyll.engine.transitions import Job, Transitions

_LARGEST_BATCH = 128


class Starts:
    def __init__(self, transitions: Transitions) -> None:
        self._transitions = transitions
        self._waiting: list[tuple[Job, asyncio.Future[None]]] = []
        self._is_writing = False

    async def write(self, job: Job) -> None:
        self._waiting.append((job, written := asyncio.get_running_loop().create_future()))
        if not self._is_writing:
            self._is_writing = True
            loops.start(self._write_all)
        await written

    def _write_all(self) -> None:
        try:
            while batch := self._waiting[:_LARGEST_BATCH]:
                del self._waiting[:_LARGEST_BATCH]
                self._write(batch)
        finally:
            self._is_writing = False

    def _write(self, batch: list[tuple[Job, asyncio.Future[None]]]) -> None:
        try:
            self._transitions.write([job for job, _ in batch])
        except Exception as error:
            for job, _ in batch:
                job.error = job.error or error
        for _, written in batch:
            if not written.cancelled():
                written.set_result(None)
