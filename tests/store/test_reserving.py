"""Only in Postgres does a reservation last, since nobody could wait for the memory store's clock."""

from argyll.model.events import flow_key
from tests.store.writer import NOW, Writer


def test_a_reservation_keeps_out_another_until_its_time(database):
    writer, flow = Writer.on_postgres(database), flow_key("f")
    writer.commit("f")
    assert [writer.store.reserve(flow, NOW + ms, NOW + ms + 10) for ms in (0, 9, 10)] == [True, False, True]
    assert writer.store.load_flow(flow).reserved_until == NOW + 20
