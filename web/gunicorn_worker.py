"""Gunicorn starts the processes and owns the port. In each of them this runs the event loop."""

import asyncio
import os
import signal
import sys
import time

import uvloop
from aiohttp import web
from aiohttp.abc import AbstractAccessLogger
from gunicorn.sock import ssl_context
from gunicorn.workers import base

from argyll.process import allow_open_files
from web.connections import Connections
from web.serving import Serving

_OTHER_FILES = 200  # Postgres, Redis, Lua's processes and the console's files
_SWITCH_SECONDS = 0.001  # for which a busy thread can keep the loop from the interpreter; Python's is 0.005
_QUIT_SECONDS = 1
_DRAIN_LOOK_SECONDS = 0.05


class Worker(base.Worker):  # type: ignore[misc]
    def run(self) -> None:
        sys.setswitchinterval(_SWITCH_SECONDS)
        uvloop.run(self._serve())

    async def _serve(self) -> None:
        loop, cfg = asyncio.get_running_loop(), self.cfg
        stop: asyncio.Queue[float] = asyncio.Queue()  # the seconds that requests then have to finish
        loop.add_signal_handler(signal.SIGTERM, stop.put_nowait, cfg.graceful_timeout - 2)
        for number in (signal.SIGINT, signal.SIGQUIT):
            loop.add_signal_handler(number, stop.put_nowait, _QUIT_SECONDS)

        files = allow_open_files(cfg.worker_connections + _OTHER_FILES)
        if (
            most := min(cfg.worker_connections, max(files - _OTHER_FILES, files // 2))
        ) < cfg.worker_connections:
            self.log.warning("the limit of open files allows only %d of the WEB_CONNECTIONS", most)
        serving = Serving(self.wsgi, most)
        connections = Connections(
            serving.handle,
            most,
            keepalive_timeout=cfg.keepalive,
            access_log=self.log.access_log if cfg.accesslog else None,
            access_log_class=_AccessLog,
        )
        tls = ssl_context(cfg) if cfg.is_ssl else None
        for listener in self.sockets:
            listener.setblocking(False)
            loop.add_reader(listener.fileno(), connections.accept, listener.sock, tls)

        grace = cfg.graceful_timeout - 2
        while self.alive and self.ppid == os.getppid() and connections.requests_count < self.max_requests:
            self.notify()
            connections.look()
            try:
                grace = await asyncio.wait_for(stop.get(), 1)
                break
            except TimeoutError:
                pass

        for listener in self.sockets:
            loop.remove_reader(listener.fileno())
            listener.close()
        self.wsgi.engine.process.channel.stop()  # waiting requests answer, and sockets close
        deadline = (began := time.monotonic()) + grace
        await asyncio.sleep(_DRAIN_LOOK_SECONDS)  # so that a request that is on its way is read
        while connections.open and time.monotonic() < deadline:
            connections.close_idle(time.monotonic() > began + _QUIT_SECONDS)
            self.notify()
            await asyncio.sleep(_DRAIN_LOOK_SECONDS)
            if not stop.empty():
                deadline = min(deadline, time.monotonic() + stop.get_nowait())
        serving.close()


class _AccessLog(AbstractAccessLogger):
    def log(self, request: web.BaseRequest, response: web.StreamResponse, time: float) -> None:
        """Without the query, where a signature would be."""
        line = (request.remote, request.method, request.rel_url.raw_path, response.status)
        self.logger.info('%s "%s %s" %s %s %dms', *line, response.body_length, time * 1000)
