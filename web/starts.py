"""Commits the starts that the loop has decided: those that arrive during one statement go into the next."""

import asyncio
from concurrent.futures import ThreadPoolExecutor

from argyll.engine.transitions import Job, Transitions

_LARGEST_BATCH = 128


class Starts:
    def __init__(self, transitions: Transitions) -> None:
        self._transitions = transitions
        self._thread = ThreadPoolExecutor(1, "commit")
        self._waiting: list[tuple[Job, asyncio.Future[None]]] = []
        self._writer: asyncio.Task[None] | None = None

    async def write(self, job: Job) -> None:
        self._waiting.append((job, written := asyncio.get_running_loop().create_future()))
        self._writer = self._writer or asyncio.create_task(self._write_all())
        await written

    async def _write_all(self) -> None:
        while batch := self._waiting[:_LARGEST_BATCH]:
            del self._waiting[:_LARGEST_BATCH]
            writing = self._thread.submit(self._transitions.write, [job for job, _ in batch])
            await asyncio.wait([asyncio.wrap_future(writing)])
            for job, written in batch:
                job.error = job.error or writing.exception()  # type: ignore[assignment]
                written.set_result(None)
        self._writer = None
