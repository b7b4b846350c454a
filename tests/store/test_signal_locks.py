from concurrent.futures import ThreadPoolExecutor, wait

from argyll.model.waiting.signals import Address, SignalRequest
from argyll.store.interface.flows import Routing
from argyll.store.postgres.database import connect
from argyll.store.postgres.signals import _WAITS, _lock_of, _page_after
from argyll.store.postgres.store import PostgresStore

HERE = Address("paid", "17")


def test_those_who_wait_for_a_signals_lock_leave_the_connections_to_others(database, database_url):
    signals = PostgresStore(database).signals

    def send(id, address=HERE):
        signals.accept(id, SignalRequest(address), {}, lambda *_: Routing())

    with ThreadPoolExecutor(12) as pool:
        with connect(database_url) as holder, holder.transaction():
            holder.execute("SELECT pg_advisory_xact_lock(%s)", [_lock_of(HERE)])
            waiting = [pool.submit(send, str(number)) for number in range(6)]
            waiting += [pool.submit(signals.pending, HERE) for _ in range(6)]
            assert not wait(waiting, timeout=0.2).done
            assert signals.without_signals([HERE, Address("paid", "18")]) == {Address("paid", "18")}
            send("elsewhere", Address("paid", "18"))
            assert not any(each.done() for each in waiting)
        for each in waiting:
            each.result()
    assert len(list(signals.pending(HERE).signals)) == 6


def test_a_plan_that_is_made_while_nothing_waits_finds_waits_by_their_key(database):
    plan = str(database.rows(f"EXPLAIN SELECT {_WAITS}", _page_after(0, HERE)))
    assert "wait_by_key" in plan and "Sort" not in plan
