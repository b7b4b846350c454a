"""Tells waiting requests which aggregates have new events. The events themselves are in the store."""

import asyncio
import json
import logging
import threading
import time
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import NamedTuple

import redis

from argyll import redis_urls
from argyll.engine.send_buffer import SendBuffer
from argyll.model.errors import Unavailable
from argyll.model.events import Aggregate, Notice
from argyll.model.flows.leases import NEWS_FOR_RUNNERS, WORK_OF_STEP
from argyll.model.values.json import Json, dumps
from argyll.store.interface import Store

log = logging.getLogger(__name__)

_POLL_SECONDS = 1
_GATHER_SECONDS = 0.05  # so that one message to Redis carries the notices of many commits
_MOST_UNREAD = 10_000  # aggregates that nobody named; a watch that follows everything may miss some


class Watch:
    """One task's interest in some aggregates. It holds no connection. Any thread may tell, wake or end it."""

    def __init__(self, outcomes_only: bool) -> None:
        self.named: frozenset[Aggregate] = frozenset()
        self.has_ended = False
        self._outcomes_only = outcomes_only
        self._heard: dict[Aggregate, int] = {}
        self._unread: dict[Aggregate, Notice] = {}
        self._is_rung = False
        self._sleeper: asyncio.Future[None] | None = None
        self._lock = threading.Lock()

    async def wait(self, seconds: float) -> list[Notice]:
        """What changed since the last call, merged to one notice for each aggregate. May be empty.

        A change to a named aggregate is always told, within a second or so even without Redis, but its
        `first` may then be too high: read a named aggregate from your own next sequence.
        """
        loop = asyncio.get_running_loop()
        self._sleeper = sleeper = loop.create_future()  # before the look, or a ring between the two is lost
        timer = loop.call_later(0 if self._is_rung else seconds, _rouse, sleeper)
        try:
            await sleeper
        finally:
            timer.cancel()
        with self._lock:
            self._is_rung, self._sleeper = False, None
            unread, self._unread = self._unread, {}
        return list(unread.values())

    def wake(self) -> None:
        """Makes `wait` return now."""
        if not self._is_rung:
            self._is_rung = True
            if (sleeper := self._sleeper) and not sleeper.done():
                sleeper.get_loop().call_soon_threadsafe(_rouse, sleeper)

    def end(self) -> None:
        """Tells its task to wait no longer."""
        self.has_ended = True
        self.wake()

    def tell(self, notice: Notice) -> None:
        aggregate = notice.aggregate
        with self._lock:
            if self._outcomes_only and not notice.has_outcome:
                return
            if aggregate in self.named:
                if notice.next_sequence <= self._heard.get(aggregate, 0):
                    return
                self._heard[aggregate] = notice.next_sequence
            elif len(self._unread) >= _MOST_UNREAD:
                return
            earlier = self._unread.get(aggregate, notice)
            first, end = min(earlier.first, notice.first), max(earlier.next_sequence, notice.next_sequence)
            self._unread[aggregate] = Notice(aggregate, first, end, notice.has_outcome)
            self.wake()

    def name(self, aggregates: frozenset[Aggregate]) -> None:
        with self._lock:
            self.named = aggregates
            self._heard = {each: heard for each, heard in self._heard.items() if each in aggregates}


def _rouse(sleeper: asyncio.Future[None]) -> None:
    if not sleeper.done():
        sleeper.set_result(None)


class RunnersHere(NamedTuple):
    """The requests of runners that a process serves. Any thread may call these."""

    hear: Callable[[list[Aggregate]], object]
    has_room_for: Callable[[str], bool]


class Live:
    """Notices within one process, for a store that no other process has."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._watches: set[Watch] = set()
        self._of_everything: set[Watch] = set()
        self._by_aggregate: dict[Aggregate, set[Watch]] = {}
        self.stopping = False
        self.runners: RunnersHere | None = None

    def announce(self, notices: Sequence[Notice]) -> None:
        self._tell(notices)

    def tell_runners(self, news: Iterable[Aggregate]) -> None:
        if self.runners:
            self.runners.hear(list(news))

    def ping(self) -> bool:
        """Whether notices get through."""
        return True

    @contextmanager
    def watch(self, *aggregates: Aggregate, outcomes_only: bool = False) -> Iterator[Watch]:
        """Begin to watch before you read, and no change can fall between the two."""
        watch = Watch(outcomes_only)
        with self._lock:
            self._watches.add(watch)
            if self.stopping:
                watch.end()
            self._begin_listening()
        self.follow(watch, aggregates)
        try:
            yield watch
        finally:
            self.follow(watch, ())
            with self._lock:
                self._watches.remove(watch)

    def follow(self, watch: Watch, aggregates: Collection[Aggregate], everything: bool = False) -> None:
        """Replaces what the watch is told about."""
        named = frozenset(aggregates)
        with self._lock:
            for aggregate in watch.named - named:
                self._by_aggregate[aggregate].remove(watch)
                if not self._by_aggregate[aggregate]:
                    del self._by_aggregate[aggregate]
            for aggregate in named:
                self._by_aggregate.setdefault(aggregate, set()).add(watch)
            watch.name(named)
            (self._of_everything.add if everything else self._of_everything.discard)(watch)

    def stop(self) -> None:
        """Sets `stopping` and ends every watch, so that waiters answer and sockets close."""
        self.stopping = True
        for watch in list(self._watches):
            watch.end()

    def _begin_listening(self) -> None:
        """There are no other processes to hear from."""

    def _tell(self, notices: Iterable[Notice]) -> None:
        with self._lock:
            for notice in notices:
                for watch in self._of_everything.union(self._by_aggregate.get(notice.aggregate, ())):
                    watch.tell(notice)


class RedisLive(Live):
    """One namespace's notices, among all processes."""

    def __init__(self, store: Store, channel: "Channel", namespace: int = 0) -> None:
        super().__init__()
        self._store = store
        self._channel = channel
        self._namespace = namespace
        channel.lives[namespace] = self
        self.stopping = channel.stopping

    def announce(self, notices: Sequence[Notice]) -> None:
        """An outcome goes out at once if any process listens, since a request may be waiting for it."""
        urgent = self._channel.has_audience and any(notice.has_outcome for notice in notices)
        self._channel.send(self._namespace, notices, urgent)

    def tell_runners(self, news: Iterable[Aggregate]) -> None:
        """Other processes hear at once of what this one can't see to."""
        super().tell_runners(news := set(news))
        here = self.runners
        is_met = here and all(kind == WORK_OF_STEP and here.has_room_for(id) for kind, id in news)
        self._channel.send(self._namespace, [Notice(each, 0, 0) for each in news], urgent=not is_met)

    def ping(self) -> bool:
        return self._channel.ping()

    def hear(self, heard: list[Json]) -> None:
        if not (self._watches or self.runners):
            return
        notices = [Notice(Aggregate(*aggregate), *rest) for aggregate, *rest in heard]
        self._tell(each for each in notices if each.aggregate.kind not in NEWS_FOR_RUNNERS)
        if news := [each.aggregate for each in notices if each.aggregate.kind in NEWS_FOR_RUNNERS]:
            super().tell_runners(news)

    def poll(self) -> None:
        """Catches what Redis lost."""
        if named := list(self._by_aggregate):
            ends = self._store.events.next_sequences(named)
            self._tell(Notice(aggregate, end, end, True) for aggregate, end in ends.items())

    def _begin_listening(self) -> None:
        self._channel.begin_listening()


class Channel:
    """The notices of all namespaces, for one process. It listens only from its first watch on."""

    def __init__(self, redis_url: str) -> None:
        self.lives: dict[int, RedisLive] = {}  # by the number of their namespace
        self.stopping = False
        self.has_audience = True  # as of the last message
        self._redis = redis.Redis.from_url(
            redis_url,
            socket_timeout=2,
            socket_connect_timeout=2,
            socket_keepalive=True,
            health_check_interval=10,
        )
        # Redis shares channels between its databases.
        self._name = f"argyll.notices.{self._redis.get_connection_kwargs().get('db', 0)}"
        self._buffer = SendBuffer("notices", self._publish, _GATHER_SECONDS)
        self._listening = threading.Lock()  # never released
        self._first_advice = threading.Lock()  # never released, so that the advice is logged once
        if redis_url.startswith("rediss:"):  # so that a refused certificate is explained at the start
            threading.Thread(target=self.ping, name="ping", daemon=True).start()

    def send(self, namespace: int, notices: Iterable[Notice], urgent: bool) -> None:
        self._buffer.put([(namespace, notice) for notice in notices], urgent)

    def ping(self) -> bool:
        try:
            # A Redis that is full or demoted still answers PING.
            return bool(self._redis.set("argyll.health", 1, ex=10))
        except redis.RedisError as error:
            if (advice := redis_urls.advice(error)) and self._first_advice.acquire(blocking=False):
                log.error("REDIS_URL is refused: %s%s", error, advice)
            return False

    def stop(self) -> None:
        """Ends every watch, so that waiters answer and sockets close."""
        self.stopping = True
        for live in list(self.lives.values()):
            live.stop()

    def close(self) -> None:
        self.stop()
        self._buffer.close()
        self._redis.close()

    def begin_listening(self) -> None:
        if self._listening.acquire(blocking=False):
            for job in (self._listen, self._poll):
                threading.Thread(target=job, name="live", daemon=True).start()

    def _publish(self, notices: list[tuple[int, Notice]]) -> None:
        message: dict[str, list[Notice]] = {}
        for namespace, notice in dict.fromkeys(notices):
            message.setdefault(str(namespace), []).append(notice)
        self.has_audience = bool(self._redis.publish(self._name, dumps(message)))

    def _listen(self) -> None:
        while not self.stopping:
            try:
                with self._redis.pubsub(ignore_subscribe_messages=True) as channel:
                    channel.subscribe(self._name)
                    while not self.stopping:
                        if message := channel.get_message(timeout=1):
                            self._hear(json.loads(message["data"]))
            except Exception as error:
                log.debug("not listening to Redis: %s", error)
                time.sleep(_POLL_SECONDS)

    def _hear(self, message: dict[str, list[Json]]) -> None:
        for namespace, heard in message.items():
            if live := self.lives.get(int(namespace)):
                live.hear(heard)

    def _poll(self) -> None:
        while not self.stopping:
            try:
                with suppress(Unavailable):
                    for live in list(self.lives.values()):
                        live.poll()
            except Exception:
                log.exception("Postgres could not be asked for news")
            time.sleep(_POLL_SECONDS)
