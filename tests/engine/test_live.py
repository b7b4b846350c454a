import asyncio
from contextlib import closing

from argyll.engine.live import Channel, RedisLive
from argyll.model.events import Aggregate
from argyll.store.memory.store import MemoryStore


def test_polling_for_what_redis_lost_goes_on_after_an_error(redis_url, monkeypatch):
    flow, store, asked = Aggregate("flow", "order-1"), MemoryStore(0), []

    def next_sequences(named):
        asked.append(named)
        if len(asked) == 1:
            raise RuntimeError("no outage")
        return {flow: 3}

    monkeypatch.setattr(store.events, "next_sequences", next_sequences)
    with closing(Channel(redis_url)) as channel, RedisLive(store, channel).watch(flow) as watch:
        [notice] = asyncio.run(watch.wait(30))
    assert (notice.aggregate, notice.next_sequence) == (flow, 3)
