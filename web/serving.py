"""One request on the loop: Flask's view of it, its body, its waiting and its answer."""

import asyncio
import logging
import time
from collections.abc import Callable, Hashable, Iterator
from contextlib import AbstractContextManager, AsyncExitStack, contextmanager, nullcontext, suppress
from functools import cached_property, partial
from typing import TypeVar, cast
from urllib.parse import unquote_to_bytes
from wsgiref.types import WSGIEnvironment

import flask
from aiohttp import HttpVersion11, web
from aiohttp.http import HttpProcessingError
from werkzeug import Response

from argyll import loops
from argyll.api.request import AwaitOutcome, Lane
from argyll.engine.holds.runners import Asker
from argyll.engine.live import RunnersHere, Watch
from argyll.engine.runners.rounds import RunnerRounds
from argyll.engine.transitions import Job, Transitions
from argyll.engine.use_cases import UseCases
from argyll.loops import TooSlow, at_once
from argyll.model.definitions.plans import FlowRequest
from argyll.model.errors import Invalid, Outage, Refusal, TooLarge, Unavailable
from argyll.model.events import Aggregate, flow_key
from argyll.model.flows.leases import Ask
from argyll.model.flows.state import FlowStatus
from argyll.model.flows.views import Outcome
from argyll.model.limits import MIB
from argyll.model.values.traces import TraceContext
from web import sockets
from web.app import App, WebRequest
from web.batches import Batches
from web.connections import SILENCE_SECONDS, Connection
from web.lanes import BEHIND_SECONDS, Budget, Precedence, Threads, refuse_start
from web.subscriptions import Recent

log = logging.getLogger(__name__)

T = TypeVar("T")

_LARGE_BYTES = MIB
_UNPREFIXED = {"HTTP_CONTENT_TYPE": "CONTENT_TYPE", "HTTP_CONTENT_LENGTH": "CONTENT_LENGTH"}


class BodyTooSlow(Refusal):
    status = 408

    def __init__(self) -> None:
        super().__init__("the body came too slowly; send it again")


class Serving:
    """What the requests of one process share. Only the loop's thread may use it."""

    def __init__(self, app: App, connections: int) -> None:
        self.app = app
        self.threads = {lane: Threads(lane) for lane in Lane}
        self.precedence = Precedence()
        self.budget = Budget(app.engine.policy.limits)
        self._parts: dict[UseCases, _Part] = {}
        self.waiters: dict[Watch, Connection] = {}
        self.most_waiters = connections * 7 // 10  # with the sockets, that leaves a fifth for other requests
        self.free_sockets = connections // 10

    def part(self, engine: UseCases) -> "_Part":
        return self._parts.get(engine) or self._parts.setdefault(engine, _Part(self, engine))

    async def handle(self, sent: web.BaseRequest) -> web.StreamResponse:
        visit = _Visit(self, sent)
        visit.connection.begin(sent)
        try:
            return await visit.answer()
        finally:
            visit.connection.end()

    def close(self) -> None:
        for threads in self.threads.values():
            threads.close()


class _Part:
    """What the requests of one namespace share."""

    def __init__(self, serving: Serving, engine: UseCases) -> None:
        self._engine = engine
        # Apart, since those with exclusive keys may have to wait for a lock.
        self.plain_starts, self.keyed_starts = (
            _Starts(engine.transitions, serving.precedence) for _ in range(2)
        )
        self.loads = Batches(engine.reading.load_for_outcomes)
        self.recent = Recent(engine.reading, serving.threads[Lane.FOLLOW])

    @cached_property
    def runners(self) -> RunnerRounds:
        """They begin with the first request of a runner."""
        rounds, loop = RunnerRounds(self._engine, loops.start), asyncio.get_running_loop()
        here = RunnersHere(lambda news: loop.call_soon_threadsafe(rounds.hear, news), rounds.has_room_for)
        self._engine.live.runners = here
        loops.start(rounds.run)
        return rounds


class _Starts:
    """Those that the loop has decided, on their way to a commit that they share."""

    def __init__(self, transitions: Transitions, precedence: Precedence) -> None:
        self.since: dict[bytes, float] = {}  # by Flow
        self._transitions = transitions
        self._batches = Batches(self._write, precedence.is_letting_in)

    @property
    def are_behind(self) -> bool:
        return bool(self.since) and time.monotonic() - next(iter(self.since.values())) > BEHIND_SECONDS

    async def write(self, job: Job) -> None:
        self.since[job.flow] = time.monotonic()
        try:
            await self._batches.add(job)
        finally:
            del self.since[job.flow]

    def _write(self, jobs: list[Job]) -> None:
        self._transitions.write(jobs)
        if all(isinstance(job.error, Outage) for job in jobs):
            raise Outage(str(jobs[0].error))


class _Visit:
    """A request from its first line to the end of its answer, whether or not it has a route."""

    def __init__(self, serving: Serving, sent: web.BaseRequest) -> None:
        self.serving = serving
        self.sent = sent
        self.connection = cast(Connection, sent.protocol)
        self.socket: web.WebSocketResponse | None = None
        self.body_bytes = 0  # taken from the budget
        self.large_turn: AsyncExitStack | None = None

    async def answer(self) -> web.StreamResponse:
        environ, was_refused = _environ(self.sent), True
        environ["argyll.request"] = partial(_LoopRequest, self)
        try:
            response = await self.serving.app.respond(environ)
            was_refused = response.status_code >= 400
        finally:
            await self.let_go_of_body(was_refused)
        if self.socket is not None:
            return self.socket
        status, headers = response.status_code, list(response.headers)
        if not response.is_sequence:
            return await self._stream(web.StreamResponse(status=status, headers=headers), response)
        return self._last_if_need_be(web.Response(body=response.get_data(), status=status, headers=headers))

    async def let_go_of_body(self, was_refused: bool = False) -> None:
        self.serving.budget.give_back(self.body_bytes, was_refused)
        self.body_bytes = 0
        if self.large_turn:
            await self.large_turn.aclose()

    def _last_if_need_be(self, answer: web.StreamResponse) -> web.StreamResponse:
        body = self.sent.content
        if body.exception():
            body.feed_eof()  # or aiohttp would read on, to discard the rest, and log the error
            answer.force_close()
        elif self.serving.app.engine.live.stopping or (not body.is_eof() and "Expect" in self.sent.headers):
            answer.force_close()
        return answer

    async def _stream(self, answer: web.StreamResponse, response: Response) -> web.StreamResponse:
        """The next block is made only once the client has taken this one."""
        blocks, threads = response.iter_encoded(), self.serving.threads[Lane.OTHER]
        try:
            await self._last_if_need_be(answer).prepare(self.sent)
            while self.sent.method != "HEAD" and (block := await threads.run(partial(next, blocks, b""))):
                await answer.write(block)
        except Exception as error:
            if not isinstance(error, ConnectionError | Refusal):
                log.exception("an answer failed part of the way")
            self.connection.force_close()  # without the last chunk, by which the client knows
        return answer


class _LoopRequest(WebRequest):
    def __init__(self, visit: _Visit, head: flask.Request) -> None:
        super().__init__(visit.serving.app, head)
        self._visit = visit
        self._serving = visit.serving

    @property
    def _part(self) -> _Part:
        return self._serving.part(self.engine)

    async def enter(self, lane: Lane) -> None:
        await super().enter(lane)
        if lane is Lane.START:
            await self._serving.precedence.let_start_in()

    async def run(self, work: Callable[[], T], kind: Hashable = None) -> T:
        with self._serving.precedence.reporting() if self.lane is Lane.REPORT else nullcontext():
            return await self._serving.threads[self.lane].run(
                work, None if kind is None else (self.engine, kind)
            )

    async def read_once(self, key: Hashable, read: Callable[[], T]) -> T:
        lane = self.lane if self.lane is Lane.HEALTH else Lane.FOLLOW
        return await self._serving.threads[lane].read_once((self.engine, key), read)

    async def body_as_sent(self) -> bytes:
        sent = self._visit.sent
        if (sent.content_length or 0) > self.limits.body_bytes:
            raise TooLarge(self.limits.body_bytes)
        try:
            if sent.content.is_eof():
                body = sent.content.read_nowait()
                self._count(len(body))
            else:
                body = await self._await_body()
        except TimeoutError:
            sent.content.set_exception(BodyTooSlow())
            raise BodyTooSlow from None
        except (OSError, web.RequestPayloadError, HttpProcessingError):
            raise Invalid("the body was cut short, or its chunks are malformed") from None
        return body

    async def make_room(self, size: int) -> None:
        await super().make_room(size)
        self._count(size)
        if size > _LARGE_BYTES and not self._visit.large_turn:
            turn = self._visit.large_turn = AsyncExitStack()
            await turn.enter_async_context(self._serving.threads[self.lane].turn_for_large_body())

    async def start(
        self, flow_id: str, wanted: FlowRequest, caller: TraceContext | None
    ) -> FlowStatus | None:
        flows, serving = self.engine.flows, self._serving
        starts = self._part.keyed_starts if wanted.exclusive else self._part.plain_starts
        if starts.are_behind:
            await refuse_start()
        job = flows.decide_at_once(flow_id, wanted, caller) if self.is_small else None
        if not job or job.flow in starts.since:  # one statement can't write a Flow twice
            return await super().start(flow_id, wanted, caller)
        await starts.write(job)
        await serving.precedence.let_answer_out()
        if status := flows.status_of(job):
            return status
        return await self.run(partial(flows.start_with_care, flow_id, wanted, caller), wanted.goals)

    @contextmanager
    def watching(self, flow_id: str) -> Iterator[AwaitOutcome]:
        async def await_outcome(wait: int, was_active: bool) -> Outcome:
            await self._visit.let_go_of_body()
            self._admit(watch)
            deadline = time.monotonic() + wait / 1000
            if was_active and not watch.has_ended:
                await watch.wait(wait / 1000)
            while (found := await self._outcome(flow_id)).status is FlowStatus.ACTIVE:
                if watch.has_ended or (left := deadline - time.monotonic()) <= 0:
                    break
                await watch.wait(left)
            return found

        with (
            self.engine.live.watch(Aggregate("flow", flow_id), outcomes_only=True) as watch,
            self._while_token_lasts(watch.end),
        ):
            try:
                yield await_outcome
            finally:
                self._serving.waiters.pop(watch, None)

    async def ask_for_work(self, ask: Ask) -> Asker:
        rounds, connection = self._part.runners, self._visit.connection
        seconds = min(ask.wait, (ask.shortest_heartbeat or 3 * ask.wait) / 3) / 1000
        if ask.reports and not self.is_small:  # they count against the budget, so they must not stay for long
            seconds = 0
        else:
            await self._visit.let_go_of_body()
        with self.engine.live.watch() as watch, self._while_token_lasts(watch.end):
            self._admit(watch)
            asker = Asker(
                ask, watch.wake, lambda: connection.has_hung_up, seconds > 0 and not watch.has_ended
            )
            try:
                rounds.add(asker)
                if asker.may_wait:
                    await watch.wait(seconds)
                while not asker.is_answered:
                    rounds.end_wait(asker)
                    await watch.wait(1)
            finally:
                self._serving.waiters.pop(watch, None)
        return asker

    async def open_socket(self) -> Response:
        serving, visit = self._serving, self._visit
        if not (self.head.url_rule and self.head.url_rule.websocket):
            raise Invalid("/engine/ws is a WebSocket: connect to it with a WebSocket client")
        if self.engine.live.stopping or not serving.free_sockets:
            raise Unavailable("this process can take no more WebSockets; try again")
        serving.free_sockets -= 1
        try:
            visit.socket = await sockets.accept(visit.sent)
            with self._while_token_lasts(partial(sockets.dismiss, visit.socket)):
                await sockets.serve(visit.socket, visit.sent, self.engine, self._part.recent)
        finally:
            serving.free_sockets += 1
        return Response(status=101)

    def _while_token_lasts(self, end: Callable[[], None]) -> AbstractContextManager[None]:
        return self._callers.ending_with_token(self.head.environ, self.namespace, end)

    async def _outcome(self, flow_id: str) -> Outcome:
        """A Flow that is small enough to lie in its own row needs no thread."""
        reading = self.engine.reading
        if stored := (await self._part.loads.add(flow_id)).get(flow_key(flow_id)):
            with suppress(TooSlow), at_once():
                return reading.outcome_of(stored)
        return await self.read_once(("outcome", flow_id), partial(reading.outcome, flow_id))

    def _count(self, size: int) -> None:
        """The body has grown to this size."""
        if size > self.limits.body_bytes:
            raise TooLarge(self.limits.body_bytes)
        if (more := size - self._visit.body_bytes) > 0:
            self._serving.budget.take(more, size, self.lane)
            self._visit.body_bytes = size

    async def _await_body(self) -> bytes:
        sent, connection, arriving = self._visit.sent, self._visit.connection, self._serving.budget.arriving
        if connection.has_hung_up:  # a callback that lost its body must not count as an empty success
            sent.content.set_exception(ConnectionResetError())
        elif sent.version == HttpVersion11 and sent.headers.get("Expect", "").lower() == "100-continue":
            connection.wire.write(b"HTTP/1.1 100 Continue\r\n\r\n")
        body, cut_off = bytearray(), partial(sent.content.set_exception, BodyTooSlow())
        arriving[cut_off] = time.monotonic()
        try:
            while not sent.content.at_eof():
                connection.set_spare(True)
                async with asyncio.timeout(SILENCE_SECONDS):
                    body += await sent.content.readany()
                self._count(len(body))
            return bytes(body)
        finally:
            body.clear()  # a refusal's traceback would keep it
            del arriving[cut_off]
            connection.set_spare(False)

    def _admit(self, watch: Watch) -> None:
        """Ends the watch at once if there is no room for it."""
        waiters, most = self._serving.waiters, self._serving.most_waiters
        if len(waiters) >= most:  # only then, since a caller that has shut just its own side wants the answer
            for abandoned in [each for each, caller in waiters.items() if caller.has_hung_up]:
                del waiters[abandoned]
                abandoned.end()
        if len(waiters) < most:
            waiters[watch] = self._visit.connection
        else:
            watch.end()


def _environ(sent: web.BaseRequest) -> WSGIEnvironment:
    """WSGI's form of the head, in which each byte is one character."""
    url = sent.rel_url
    environ = {
        "REQUEST_METHOD": sent.method,
        "PATH_INFO": unquote_to_bytes(url.raw_path.encode(errors="surrogateescape")).decode("latin-1"),
        "QUERY_STRING": url.raw_query_string.encode(errors="surrogateescape").decode("latin-1"),
        "SERVER_NAME": "localhost",
        "SERVER_PORT": "80",
        "wsgi.url_scheme": "http",
    }
    for name, value in sent.raw_headers:
        if b"_" not in name:  # or it could pass for one with a hyphen, which a proxy has vouched for
            key, text = f"HTTP_{name.decode('latin-1').upper().replace('-', '_')}", value.decode("latin-1")
            key = _UNPREFIXED.get(key, key)
            environ[key] = f"{environ[key]},{text}" if key in environ else text
    return environ
