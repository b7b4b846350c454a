"""A small dyno allows 256 threads and processes. Pools fill only under load, so their sizes are added up."""

from argyll import loops
from argyll.calls import loop
from argyll.engine.worker import outboxes, rounds, turns
from argyll.scripts.lua.pool import MAX_PROCESSES
from web import lanes

LIMIT = 256
SINGLE = 25  # the main thread, psycopg's and libuv's four each, housekeeping's six, and those that run alone
IN_EVERY_PROCESS = SINGLE + loops._THREADS._max_workers + MAX_PROCESSES


def test_a_worker_at_its_fullest_has_room_for_forty_brokers():
    firers = turns.Firers._most_threads * (1 + turns._FIRINGS_AT_ONCE) + outboxes._ROWS_AT_ONCE
    firers += turns.BatchTurns._most_threads

    assert IN_EVERY_PROCESS + loop._HELPER_THREADS + rounds._HELPER_THREADS + firers + 40 <= LIMIT


def test_two_web_processes_at_their_fullest_fit_one_dyno():
    assert 2 * (IN_EVERY_PROCESS + sum(lanes.THREADS.values())) <= LIMIT
