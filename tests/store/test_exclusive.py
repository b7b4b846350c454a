"""Starts, cancels and hand-overs that race in Postgres. There is no sweep, so a lost wake-up would show."""

from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from queue import Empty, SimpleQueue
from random import Random

from argyll.engine.commit.committer import Shares
from argyll.engine.use_cases import UseCases
from argyll.model.definitions.catalog import Bundle
from argyll.model.definitions.feeds import Feed
from argyll.model.definitions.plans import FlowRequest
from argyll.model.definitions.steps import Attribute, Role
from argyll.model.errors import Conflict
from argyll.model.flows.views import FlowQuery
from argyll.model.operations.policy import Policy
from argyll.model.waiting.exclusive import OnConflict
from argyll.scripts import Scripts
from argyll.store.postgres import exclusive
from argyll.store.postgres.database import connect
from argyll.store.postgres.store import PostgresStore
from tests.core.story import code, script


class Process(UseCases):
    """It has the hints of its commits put in a queue that all processes share."""

    def __init__(self, database, hints=None):
        super().__init__(
            PostgresStore(database), Scripts(Policy().limits), Policy(), self, Shares(folds_at_once=2)
        )
        self._hints = hints or SimpleQueue()

    def committed(self, change):
        for flow, key, *_ in [*change.due_rows(), *change.woken]:
            self._hints.put((flow, key))

    def announce(self, notices):
        pass

    def work(self):
        while not self._hints.empty():
            with suppress(Empty):
                flow, key = self._hints.get_nowait()
                if message := self.transitions.message_for(flow, key):
                    self.transitions.apply(flow, message)


def counter(key):
    """A Step that adds one to a Feed by reading it, which is exact only if Flows take turns."""
    step = script(
        key, f"{{{key}_next: seen + 1}}", [Attribute("seen", Role.FEED, feed_id=key)], [f"{key}_next"]
    )
    return step, Feed(key, key, "0", (f"{key}_next",), code(f"{key}_next"))


def test_racing_flows_never_share_a_key_and_all_get_their_turn(database):
    hints, (steps, feeds) = SimpleQueue(), zip(*map(counter, "abc"), strict=True)
    processes = [Process(database, hints) for _ in range(6)]
    processes[0].catalog.apply(Bundle(steps=steps, feeds=feeds))

    def act(number):
        random, process = Random(number), processes[number % len(processes)]
        keys = tuple(sorted(random.sample("abc", random.randint(1, 2))))
        on_conflict = OnConflict.REJECT if random.random() < 0.2 else None
        with suppress(Conflict):
            process.flows.start(f"f{number}", FlowRequest((keys,), exclusive=keys, on_conflict=on_conflict))
            if random.random() < 0.2:
                process.flows.cancel(f"f{number}", None)
        process.work()

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(act, range(150)))

    reading = processes[0].reading
    flows = reading.flows(FlowQuery(limit=1000)).flows
    assert {flow.status for flow in flows} == {"completed", "failed"}
    for feed in feeds:
        counted = [flow for flow in flows if flow.status == "completed" and feed.id in flow.goals]
        assert reading.feed_state(feed.address()).value == len(counted) > 10
    assert database.rows("SELECT flow_id FROM exclusive") == []


def test_of_racing_starts_that_need_a_free_key_one_is_stored(database):
    processes = [Process(database) for _ in range(2)]
    processes[0].catalog.apply(Bundle(steps=(script("a", "{}"),)))
    request = FlowRequest((("a",),), exclusive=("ann",), on_conflict=OnConflict.REJECT)

    def start(number):
        with suppress(Conflict):
            return processes[number % 2].flows.start(f"f{number}", request)

    with ThreadPoolExecutor(8) as pool:
        [started] = filter(None, pool.map(start, range(16)))
    assert exclusive.firsts(database, ["ann", "bob"]) == {"ann": started}
    assert database.rows("SELECT id FROM flow_state") == [(started,)]


def test_commits_that_wait_for_a_keys_lock_leave_connections_to_others(database, database_url):
    process = Process(database)
    process.catalog.apply(Bundle(steps=(script("a", "{}"),)))

    def start(key):
        return process.flows.start(
            key, FlowRequest((("a",),), exclusive=(key,), on_conflict=OnConflict.REJECT)
        )

    with ThreadPoolExecutor(8) as pool:
        with connect(database_url) as holder, holder.transaction():
            holder.execute(exclusive._LOCK, [exclusive._LOCK_CLASS, list(range(exclusive._LOCKS))])
            waiting = [pool.submit(start, key) for key in "abcdefgh"]
            assert not wait(waiting, timeout=0.3).done
            assert process.flows.start("plain", FlowRequest((("a",),)))
            assert not any(each.done() for each in waiting)
        assert "".join(each.result() for each in waiting) == "abcdefgh"
